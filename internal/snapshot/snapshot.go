// Package snapshot holds what one collection read from Kafka, as plain data.
// The probe writes it and the diagnosis reads it.
package snapshot

import (
	"cmp"
	"slices"
	"time"
)

// Snapshot is one collection. Its parts were read one after another, in this order: groups,
// offsets, producers, transactions, and then producers again for the suspects.
type Snapshot struct {
	Time      time.Time // when the offsets were read
	ClusterID string
	Brokers   []Broker
	Layout    *Layout   // nil until a broker has sent metadata
	Offsets   []Offsets // by Index
	Held      []*Held   // by Index; nil for most

	Coordinators Coordinators

	Groups      []Group
	GroupsWhole bool // every broker listed its groups
	// OffsetsPartitions is the size of __consumer_offsets, watched or not.
	OffsetsPartitions int
	Producers         []ProducerKinds
	Settings          []Setting

	Durations map[Collector]time.Duration // has every enabled collector
	Problems  []Problem
}

// Holds yields the partitions that have a Held, in ascending order.
func (s *Snapshot) Holds(yield func(Index, *Held) bool) {
	for i, held := range s.Held {
		if held != nil && !yield(Index(i), held) {
			return
		}
	}
}

// Broker is a member of the cluster.
type Broker struct {
	ID   int32
	Addr string
	Up   bool
}

// Offsets are a partition's three ends. If Readable, 0 <= LSO <= HW <= LEO.
type Offsets struct {
	LSO, HW, LEO int64
	Readable     bool
}

// Held is the closer look at a partition that has a gap or that the diagnosis follows.
type Held struct {
	Producers     []Producer
	ProducersRead bool
	// Released: what held the LSO ended while this collection ran.
	Released bool
	// Orphaned: the blocker was open on one leader before and after a complete
	// view of the coordinators, and that view did not cover it.
	Orphaned bool
	// Owner is the transactional id of an Orphaned blocker, if a coordinator still knows its producer id.
	Owner string
	// AtLogStart: deletion has reached the LSO, and so may have moved it. Read only where the producers are not.
	AtLogStart bool
	// HWStuck: the high watermark stayed below the log end when it was read again.
	HWStuck   bool
	Followers []Follower
}

// NotOpen is the start offset of a producer with no open transaction.
const NotOpen = -1

// Producer is a partition's record of one transactional producer.
type Producer struct {
	ID          int64
	StartOffset int64 // of its open transaction, or NotOpen
	// Sequence and Stamp change with each write. A client picks the stamp, so it is never an age.
	Sequence int32
	Stamp    int64
}

// Same reports whether two records are of one open transaction.
func (p Producer) Same(q Producer) bool { return p.ID == q.ID && p.StartOffset == q.StartOffset }

// Blocker is the open transaction that pins lso. Retention can raise the LSO above its start.
func (h *Held) Blocker(lso int64) (blocker Producer, found bool) {
	for _, p := range h.Producers {
		if p.StartOffset != NotOpen && p.StartOffset <= lso && (!found || p.StartOffset < blocker.StartOffset) {
			blocker, found = p, true
		}
	}
	return blocker, found
}

// Producer finds one producer's record.
func (h *Held) Producer(id int64) (Producer, bool) {
	for _, p := range h.Producers {
		if p.ID == id {
			return p, true
		}
	}
	return Producer{}, false
}

// Follower is one replica's own account of its log end.
type Follower struct {
	Broker int32
	LEO    int64
	Read   bool
}

// Group is a consumer group with its committed offsets on watched partitions.
type Group struct {
	Name       string
	HasMembers bool
	Read       bool         // false if its offsets could not be fetched
	Topics     []GroupTopic // by ascending name
	// Pending are the partitions whose commit waits in an open transaction, so that no consumer can start
	// on them. That is checked less often than offsets are read. If PendingWhole, there are no others.
	Pending      []Partition
	PendingWhole bool
}

// Committed is the group's offset on a partition, or -1.
func (g *Group) Committed(p Partition) int64 {
	if t, found := slices.BinarySearchFunc(g.Topics, p.Topic, func(t GroupTopic, name string) int { return cmp.Compare(t.Topic, name) }); found {
		commits := g.Topics[t].Commits
		if c, found := slices.BinarySearchFunc(commits, p.Number, func(c Commit, n int32) int { return cmp.Compare(c.Partition, n) }); found {
			return commits[c].Offset
		}
	}
	return -1
}

// GroupTopic is a group's commits on one topic.
type GroupTopic struct {
	Topic   string
	Commits []Commit // by ascending partition
}

// Commit is a committed offset.
type Commit struct {
	Partition int32
	Offset    int64
}

// ProducerKinds says who has written to a partition.
type ProducerKinds struct {
	Topic                string
	Transactional, Plain bool
}

// Setting is a configuration value as it applies in the cluster.
type Setting struct {
	Name   string
	Topic  string // empty for a setting of the brokers
	Number int    // 0 or 1 for a switch
}

// The settings that matter to transactions.
const (
	StateLogReplicas      = "transaction.state.log.replication.factor"
	StateLogMinISR        = "transaction.state.log.min.isr"
	MinISR                = "min.insync.replicas"
	PartitionVerification = "transaction.partition.verification.enable"
)

// Focus is what the diagnosis wants a closer look at in the next collection.
type Focus struct {
	// Partitions are described even without a gap.
	Partitions []Partition
	// Stalled partitions have their followers asked.
	Stalled []Partition
	// Transactions are described even if not listed. The value is the last known coordinator.
	Transactions map[string]int32
	// Doubtful partitions are asked whether transactional producers write to them.
	Doubtful []Partition
	// TransactionalTopics have their settings read.
	TransactionalTopics []string
	// Unstable groups are checked on every collection.
	Unstable []string
}
