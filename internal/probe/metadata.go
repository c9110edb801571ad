package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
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
		resp, err := ask[*allTopicsReply](ctx, source, &allTopicsRequest{})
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

func (c *cluster) adoptTopics(topics []listedTopic, held []snapshot.Partition) {
	m := &c.metadata
	former := cmp.Or(m.layout, &snapshot.Layout{})
	layout := former.Successor()
	m.stateLog, m.offsetsLog, m.topics = nil, nil, len(topics)
	for _, topic := range topics {
		name, fresh := topic.name, topic.placements
		if name == "" || len(fresh) == 0 {
			continue
		}
		switch name {
		case snapshot.StateTopic:
			m.stateLog = slices.Clone(fresh)
		case snapshot.OffsetsTopic:
			m.offsetsLog = slices.Clone(fresh)
		}
		if _, duplicate := layout.Topic(name); duplicate || !c.watchTopic(name) {
			continue
		}
		if old, ok := former.Topic(name); ok && old.ID == topic.id && old.ID != [16]byte{} {
			fresh = keepNewer(fresh, snapshot.Slice(former.Placements, old))
		}
		layout.Add(name, topic.id, fresh)
	}
	// A revoked ACL or a lagging broker also makes a topic vanish from metadata.
	// One with a hold on it is dropped only when its leader agrees, or has left.
	for _, p := range held {
		_, listed := layout.Topic(p.Topic)
		_, deleted := m.deleted.Load(p.Topic)
		if i, was := former.Index(p); was && !listed && !deleted && c.byID[former.Placements[i].Leader] != nil {
			old := former.TopicAt(i)
			layout.Add(old.Name, old.ID, snapshot.Slice(former.Placements, old))
		}
	}
	if layout.Equal(former) { // Whatever is kept by layout stays.
		layout = former
	}
	m.layout, m.led = layout, c.byLeader(layout, allOf(layout))
}

// keepNewer stops a lagging broker's metadata from undoing what is known of one and the same topic.
func keepNewer(fresh, known []snapshot.Placement) []snapshot.Placement {
	for i, placement := range known {
		switch {
		case i >= len(fresh):
			fresh = append(fresh, placement)
		case placement.Epoch > fresh[i].Epoch:
			fresh[i] = placement
		}
	}
	return fresh
}
