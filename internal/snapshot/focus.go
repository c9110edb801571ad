package snapshot

// Focus is what the diagnosis wants a closer look at in the next collection.
type Focus struct {
	// Partitions are described even without a gap.
	Partitions []Partition
	// Stalled partitions have their followers asked.
	Stalled []Partition
	// Transactions are described even if not listed. The value is the coordinator, or NoBroker to ask them all.
	Transactions map[string]int32
	// Owners are the transactional ids last known for the blockers, by producer id.
	Owners map[int64]string
	// TransactionalTopics have their settings read.
	TransactionalTopics []string
	GroupFocus
}
