package probe

import (
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

func allOf(layout *snapshot.Layout) []snapshot.Index {
	all := make([]snapshot.Index, len(layout.Placements))
	for i := range all {
		all[i] = snapshot.Index(i)
	}
	return all
}

// byTopic cuts ascending partitions into one run for each topic.
func byTopic(layout *snapshot.Layout, partitions []snapshot.Index, visit func(snapshot.Topic, []snapshot.Index)) {
	for len(partitions) > 0 {
		topic := layout.TopicAt(partitions[0])
		n := 1
		for n < len(partitions) && partitions[n] < topic.First+snapshot.Index(topic.Count) {
			n++
		}
		visit(topic, partitions[:n])
		partitions = partitions[n:]
	}
}

func numbers(topic snapshot.Topic, run []snapshot.Index) []int32 {
	partitions := make([]int32, len(run))
	for n, i := range run {
		partitions[n] = int32(i - topic.First)
	}
	return partitions
}

// replyMatcher matches the entries of a reply to the partitions that were asked about.
// Brokers answer in an order of their own, and an entry that was not asked for is ignored.
type replyMatcher struct {
	layout *snapshot.Layout
	asked  []snapshot.Index
	topic  snapshot.Topic
	first  int // where the topic's partitions begin among those asked about
	next   int
}

// enter moves on to the reply's next topic.
func (m *replyMatcher) enter(topic string) {
	m.topic, _ = m.layout.Topic(topic)
	m.first, _ = slices.BinarySearch(m.asked, m.topic.First)
	m.next = m.first
}

// position is where a partition of the current topic stands among those asked about.
func (m *replyMatcher) position(partition int32) (n int, asked bool) {
	i, exists := m.topic.Index(partition)
	if !exists {
		return 0, false
	}
	// Mostly the order is kept, or all partitions before this one were asked about. It cannot stand later than that.
	latest := min(m.first+int(partition), len(m.asked)-1)
	switch {
	case m.next <= latest && m.asked[m.next] == i:
		n, asked = m.next, true
	case m.first <= latest && m.asked[latest] == i:
		n, asked = latest, true
	default:
		n, asked = slices.BinarySearch(m.asked[m.first:latest+1], i)
		n += m.first
	}
	m.next = n + 1
	return n, asked
}
