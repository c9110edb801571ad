package snapshot

import "time"

// Focus is what the diagnosis wants a closer look at in the next collection.
type Focus struct {
	// Holds are all that it knows. Each says what it expects to find, so that only a surprise costs a request.
	Holds []FollowedHold
	// Partitions are those of the notable holds. They are followed even without a gap.
	Partitions []Partition
	// GrowthUnread are the held partitions that grew, and whose producers were needed but not read. They count as grown again.
	GrowthUnread []Partition
	// Stalled partitions have their followers asked.
	Stalled []Partition
	// Transactions are described even if not listed, by id.
	Transactions map[string]FollowedTransaction
	// BaselineTimeout is the longest timeout at which a new transaction can be judged silent in its second collection.
	BaselineTimeout time.Duration
	// Owners are the transactional ids last known for the blockers, by producer id.
	Owners map[int64]string
	// TransactionalTopics have their settings read.
	TransactionalTopics []string
	GroupFocus
}

// FollowedHold is a hold as last seen.
type FollowedHold struct {
	Partition
	LSO int64
	// Owner is the id of the transaction that explained it, if one did.
	Owner   string
	Notable bool
	// Named: its blocker has been read. NameIt: it should be now.
	Named, NameIt bool
}

// FollowedTransaction is a transaction as last seen.
type FollowedTransaction struct {
	Coordinator int32 // NoBroker to ask them all
	Start       time.Time
	// CheckWrites: a verdict may soon need to know whether it is silent.
	CheckWrites bool
	// WithoutBaseline are the partitions to read though they have not grown, so that another's write cannot end its silence.
	WithoutBaseline []Partition
	// LastWritten is where it was last seen to write, if anywhere, and LastRecord its producer's record there.
	LastWritten Partition
	LastRecord  Producer
	// EndShownOn has its producers read if the transaction ends, and is not known to have committed.
	EndShownOn Partition
}
