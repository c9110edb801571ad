package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// Reconnecting backs off to just under the shipped scrape interval, so that recovery costs no scrape.
const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 4 * time.Second
)

// broker is a member of the cluster or a bootstrap address.
type broker struct {
	*kafka.Broker
	id int32

	down      error // why it is not asked again in this collection
	backoff   time.Duration
	retryAt   time.Time
	roundTrip time.Duration
	noLEO     bool // it refuses to give log end offsets
}

// members are the cluster's brokers, by id.
func (p *Probe) members() []*broker {
	return slices.SortedFunc(maps.Values(p.brokers), func(a, b *broker) int { return cmp.Compare(a.id, b.id) })
}

func answering(brokers []*broker) []*broker {
	return slices.DeleteFunc(slices.Clone(brokers), func(b *broker) bool { return b.down != nil })
}

// anyBroker is a member that still answers, or nil.
func (r *round) anyBroker() *broker {
	if up := answering(r.members()); len(up) > 0 {
		return up[0]
	}
	r.note(nil, errBrokerDown)
	return nil
}

// anyLeaderless reports whether one of these partitions has no leader among the members.
func (r *round) anyLeaderless(placements []snapshot.Placement) bool {
	return slices.ContainsFunc(placements, func(p snapshot.Placement) bool { return r.brokers[p.Leader] == nil })
}

// ping finds out who answers, so that a silent broker costs one short wait and not one per step.
func (r *round) ping(brokers []*broker) {
	ctx, cancel := context.WithTimeout(r.ctx, r.remaining()/4)
	defer cancel()
	each(brokers, func(b *broker) {
		start := time.Now()
		if start.Before(b.retryAt) {
			return
		}
		err := b.Ping(ctx)
		b.down, b.backoff, b.roundTrip = nil, min(max(2*b.backoff, firstBackoff), maxBackoff), time.Since(start)
		switch {
		case err == nil:
			b.backoff = 0
		case b.id == snapshot.NoBroker:
			b.down = fmt.Errorf("bootstrap address %s: %w", b.Addr, err)
		default:
			b.down = fmt.Errorf("advertised address %s: %w", b.Addr, err)
		}
		b.retryAt = start.Add(b.backoff)
	})
}

// findCluster pings the brokers and brings the metadata up to date.
func (r *round) findCluster() {
	known := r.members()
	r.ping(known)
	sources := answering(known)
	if len(sources) == 0 {
		r.ping(r.seeds)
		if sources = answering(r.seeds); len(sources) == 0 {
			r.noteDown(r.seeds)
		}
		r.metadata.outdate()
	}
	if len(answering(known)) < len(known) {
		r.metadata.outdate() // Its partitions may have moved.
	}
	if r.metadata.due() {
		r.refreshMetadata(sources)
	}
	r.noteDown(r.members())
	if len(answering(r.members())) > 0 {
		for _, seed := range r.seeds {
			seed.Close()
		}
	}
}

func (r *round) noteDown(brokers []*broker) {
	for _, b := range brokers {
		if b.down != nil {
			r.note(b, b.down)
		}
	}
}

// adoptBrokers makes the members those that the metadata lists.
func (r *round) adoptBrokers(listed []kmsg.MetadataResponseBroker) {
	former := r.brokers
	r.brokers = make(map[int32]*broker, len(listed))
	var joined []*broker
	for _, entry := range listed {
		if entry.NodeID < 0 || r.brokers[entry.NodeID] != nil {
			continue
		}
		addr := net.JoinHostPort(entry.Host, strconv.Itoa(int(entry.Port)))
		b := former[entry.NodeID]
		if b != nil && b.Addr == addr {
			delete(former, entry.NodeID)
		} else {
			b = &broker{Broker: kafka.NewBroker(addr, r.Security), id: entry.NodeID}
			joined = append(joined, b)
		}
		r.brokers[b.id] = b
	}
	for _, b := range former {
		b.Close()
	}
	r.ping(joined)
}
