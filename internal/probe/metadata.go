package probe

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

const metadataMaxAge = 30 * time.Second

var errNoBrokersListed = errors.New("the metadata lists no brokers")

// metadataCache is the last metadata read. A failed refresh keeps it.
type metadataCache struct {
	layout     *snapshot.Layout
	led        partitionsByBroker   // every partition
	topics     int                  // in the cluster, watched or not
	stateLog   []snapshot.Placement // of __transaction_state, watched or not
	offsetsLog []snapshot.Placement // of __consumer_offsets, watched or not

	readAt   time.Time
	resetAt  time.Time // when what was learned from errors was last forgotten
	outdated atomic.Bool
	turn     int
	deleted  sync.Map        // the topics that their own leader does not know
	sought   map[string]bool // the topics that a coordinator named, and that have had their refresh
}

func (m *metadataCache) outdate() { m.outdated.Store(true) }

// known is the layout, or an empty one before the first read.
func (m *metadataCache) known() *snapshot.Layout { return cmp.Or(m.layout, &snapshot.Layout{}) }

// seek has the metadata refreshed once for a topic that it lacks.
func (m *metadataCache) seek(topic string) {
	if !m.sought[topic] {
		m.sought[topic] = true
		m.outdate()
	}
}

// refreshIfDue asks the sources in turn, so that one broker's stale view cannot last.
func (c *cluster) refreshIfDue(ctx context.Context, sources []*broker, focus snapshot.Focus) (failed error) {
	m := &c.metadata
	if !m.outdated.Load() && time.Since(m.readAt) <= metadataMaxAge {
		return nil
	}
	for range sources {
		m.turn++
		source := sources[m.turn%len(sources)]
		resp, err := ask[*allTopicsReply](ctx, source, &allTopicsRequest{known: m.known()})
		if err == nil && len(resp.Brokers) == 0 {
			err = errNoBrokersListed
		}
		if err != nil {
			failed = errors.Join(failed, source.blame(source.downIfSilent(err)))
			continue
		}
		c.adoptID(kafka.ClusterID(resp.Metadata()))
		c.adoptBrokers(ctx, resp.Brokers)
		c.adoptTopics(resp.topics, focus.Partitions)
		if time.Since(m.resetAt) > metadataMaxAge {
			m.resetAt, m.sought = time.Now(), map[string]bool{}
			for _, b := range c.members {
				b.refusesLEO = false
			}
		}
		m.readAt = time.Now()
		m.outdated.Store(false)
		m.deleted.Clear()
		break
	}
	return failed
}
