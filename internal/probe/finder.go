package probe

import (
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// shareFinder matches the entries of a reply to the share that was asked about.
// Brokers answer in an order of their own, and an entry that was not asked for is ignored.
type shareFinder struct {
	layout *snapshot.Layout
	share  []snapshot.Index
	topic  snapshot.Topic
	next   int
}

// enter moves on to the reply's next topic.
func (f *shareFinder) enter(topic string) { f.topic, _ = f.layout.Topic(topic) }

// position is where a partition of the current topic stands in the share.
func (f *shareFinder) position(partition int32) (n int, asked bool) {
	i, exists := f.topic.Index(partition)
	if !exists {
		return 0, false
	}
	n, asked = f.next, true
	if n >= len(f.share) || f.share[n] != i { // Within a topic, the order is usually kept.
		n, asked = slices.BinarySearch(f.share, i)
	}
	f.next = n + 1
	return n, asked
}
