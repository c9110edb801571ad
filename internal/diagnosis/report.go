package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Maybe is a value that may not be known. What is not known is never exported as zero.
type Maybe[T any] struct {
	Value T
	Known bool
}

func known[T any](value T) Maybe[T] { return Maybe[T]{value, true} }

// Report is all that is known after one collection. It never changes, and everything that a user sees is a view of it.
type Report struct {
	Interval     time.Duration // between collections
	Started      time.Time     // when the cluster was first reached
	Watching     time.Duration // since then
	Undecided    Undecided
	Coverage     Coverage
	Holds        []*Hold        // most abnormal first
	RoutineHolds []RoutineHolds // the others
	Transactions []Transaction  // most abnormal first
	LateHolds    []LateHolds
	// BecameLate and Ended are the late holds that this collection was the first to see as late, or as over.
	BecameLate     []*Hold
	Ended          []EndedHold
	Applications   []*Application
	HeldPartitions []HeldPartitions
	Timeouts       []Timeout // of the last few minutes
	Topics         []Topic
	Groups         []Group // by name
	Unsafe         []Unsafe
}

// Undecided is what cannot be seen, and may have an alert standing on it.
type Undecided struct {
	// Partitions are unreadable, and were held when last read, or have never been read.
	Partitions []snapshot.Partition
	// Coordinators are the partitions of the state log that have never been listed, or have a transaction that cannot be seen.
	Coordinators []Maybe[int32]
}

// Application is the transactions whose ids share a name.
type Application struct {
	Name    string
	Client  Client
	Timeout time.Duration // of its latest transaction
	Usual   Usual
	// Active: it has had a transaction within the hour. Otherwise only Usual counts.
	Active bool

	Open         int
	Oldest       time.Duration
	TimeoutRatio float64 // the greatest

	// SinceOwnEnd is since it was last seen to commit, or to go on to its next transaction.
	SinceOwnEnd        Maybe[time.Duration]
	Restarts, Timeouts uint64
	// FailureStreak counts its long transactions that ended in a timeout, an abort or a restart since then.
	FailureStreak int
}

// Timeout is the last time that the broker aborted a transaction of an application on a topic.
type Timeout struct {
	Application, Topic string
	Client             Client
	At                 time.Time
}

// HeldPartitions is how many of a topic's partitions an application holds. With no application, only notable holds count.
type HeldPartitions struct {
	Application, Topic string
	Count              int
}

// Hold is a partition whose LSO is behind its log end.
type Hold struct {
	snapshot.Partition
	Offsets snapshot.Offsets
	Cause   Cause
	Blocker Blocker

	// Duration is how long this blocker has held the partition. Verified is the part of it
	// that leaves out time from unverified clocks and outages.
	Duration, Verified time.Duration
	Usual              Usual
	// Pause is known while the blocker is silent. If WritesHidden, it counts as silent since it began.
	Pause    Maybe[time.Duration]
	Deadline Maybe[time.Time] // when the broker aborts the blocker

	WritesHidden, ApplicationSilent bool
	Notable, Late                   bool
	Detail                          Detail
	// ProbablyHanging: nothing explains it, and it has outlasted the longest timeout that the brokers allow.
	ProbablyHanging bool
	// Doubt says what keeps a hold whose cause is unknown from being called a hang.
	Doubt string

	// Expired is how many of the offsets that it withholds retention has deleted.
	Expired int64

	Stalled       Maybe[time.Duration] // for how long the high watermark has been stuck
	Followers     []snapshot.Follower
	WaitingGroups []string
	// Behind are the partition's other open transactions that no coordinator showed.
	Behind []snapshot.Producer
}

// RoutineHolds are over the detail limit and not notable, and have the same topic and usual.
type RoutineHolds struct {
	Like  *Hold // the first of them
	Count int
}

// Held is how many partitions are held.
func (r *Report) Held() int {
	held := len(r.Holds)
	for _, routine := range r.RoutineHolds {
		held += routine.Count
	}
	return held
}

// Blocker is the transaction that holds a partition, as last known.
type Blocker struct {
	TransactionalID string
	Application     string
	Client          Client
	Producer        Maybe[snapshot.Producer]
	Timeout         Maybe[time.Duration]
}

// Transaction is an open transaction, or one that was open when last seen.
type Transaction struct {
	ID, Application string
	Client          Client
	ProducerID      int64
	Partitions      []snapshot.Partition // the watched ones
	StatePartition  Maybe[int32]
	State           snapshot.State
	Seen            bool // in this collection
	Watched         bool // it may touch a watched topic
	Notable         bool
	Detail          Detail
	// Anchor is one of its partitions, the same for as long as it is notable.
	Anchor Maybe[snapshot.Partition]

	Age, Verified, Timeout time.Duration
	Deadline               time.Time
	// BehindPause is known while it is silent behind another blocker, and so will hold its partitions next.
	BehindPause      Maybe[time.Duration]
	Idle, Completing Maybe[time.Duration]
}

// Outcome is how a hold ended. It is a label value.
type Outcome string

// TimedOut is an abort after the timeout had passed. An outcome is never guessed.
const (
	Committed      Outcome = "committed"
	Aborted        Outcome = "aborted"
	TimedOut       Outcome = "timed_out"
	OutcomeUnknown Outcome = "unknown"
)

// Outcomes lists every Outcome.
var Outcomes = []Outcome{Committed, Aborted, TimedOut, OutcomeUnknown}

// EndedHold is a late hold that is over.
type EndedHold struct {
	snapshot.Partition
	Blocker  Blocker
	Outcome  Outcome
	Duration time.Duration
}

// LateHolds counts the late holds that have ended on a topic.
type LateHolds struct {
	Topic    string
	Outcomes map[Outcome]uint64
	// Buckets counts those that lasted at most each of LateBuckets.
	Buckets [len(LateBuckets)]uint64
	Count   uint64
	Sum     time.Duration
}

// Topic is a topic whose partitions were all readable.
type Topic struct {
	Name     string
	Produced int64          // offsets since it was first seen
	Skew     Maybe[float64] // the busiest partition against the mean
}

// Group is a consumer group whose commits were read.
type Group struct {
	Name     string
	Unstable Maybe[time.Duration] // for how long it could not fetch stable offsets
	Topics   []GroupTopic
}

// GroupTopic is a group's standing on one topic.
type GroupTopic struct {
	Topic            string
	Consumed         Maybe[int64] // offsets since it was first seen
	Lag              Maybe[Lag]   // not known if one of its partitions is unreadable
	ReadsUncommitted bool
	// Left: the group's members no longer subscribe to the topic, so nothing there waits for it.
	Left bool
	// WithoutCommit counts the partitions that are the group's, have had records, and have no commit.
	WithoutCommit int
	// Expired counts the offsets that were deleted before the group had committed them.
	Expired int64
	// Losing: Expired has just grown. LosingBehindHold: it did so while a transaction withheld those offsets.
	Losing, LosingBehindHold bool
}

// Lag is how far a group is behind, summed over its partitions.
type Lag struct {
	Readable, Withheld int64
	// OldestUnread is the age of the oldest record that is known to wait. It is not known where it would wrongly look fresh.
	OldestUnread Maybe[time.Duration]
	AtLeast      bool // history is too short, so the wait began earlier
	// Unsettled is the age of still older offsets, which may or may not hold a record for the group.
	Unsettled Maybe[time.Duration]
}

// Unsafe is a setting that endangers transactions.
type Unsafe struct {
	Setting string
	// Both are empty for a setting of the brokers.
	Topic, Application string
}
