package probe

import (
	"maps"
	"slices"
	"sync"

	"kafka_txn_exporter/internal/snapshot"
)

// each visits the brokers in parallel.
func each(brokers []*broker, visit func(*broker)) {
	var visits sync.WaitGroup
	for _, b := range brokers {
		visits.Go(func() { visit(b) })
	}
	visits.Wait()
}

// shares assigns partitions to the brokers that will be asked about them, each share in ascending order.
type shares map[*broker][]snapshot.Index

func (s shares) each(visit func(*broker, []snapshot.Index)) {
	each(slices.Collect(maps.Keys(s)), func(b *broker) { visit(b, s[b]) })
}

// byLeader shares out partitions, leaving out those that have no leader.
func (r *round) byLeader(layout *snapshot.Layout, partitions []snapshot.Index) shares {
	slices.Sort(partitions)
	s := shares{}
	for _, i := range slices.Compact(partitions) {
		if leader := r.brokers[layout.Placements[i].Leader]; leader != nil {
			s[leader] = append(s[leader], i)
		}
	}
	return s
}

// indexes locates those of the partitions that are watched.
func (r *round) indexes(partitions []snapshot.Partition) []snapshot.Index {
	found := make([]snapshot.Index, 0, len(partitions))
	for _, p := range partitions {
		if i, ok := r.snap.Layout.Index(p); ok {
			found = append(found, i)
		}
	}
	return found
}

// byTopic calls visit with each run of a share that lies in one topic.
func byTopic(layout *snapshot.Layout, share []snapshot.Index, visit func(snapshot.Topic, []snapshot.Index)) {
	for len(share) > 0 {
		topic := layout.TopicAt(share[0])
		n := 1
		for n < len(share) && share[n] < topic.First+snapshot.Index(topic.Count) {
			n++
		}
		visit(topic, share[:n])
		share = share[n:]
	}
}
