// Package snapshot holds what one collection read from Kafka, as plain data.
// The probe writes it and the diagnosis reads it.
package snapshot

import (
	"slices"
	"time"
)

// Snapshot is one collection. Its parts were read one after another, in this order: groups,
// offsets, transactions, producers, and then the inquiry.
type Snapshot struct {
	Time      time.Time // when the offsets were read
	ClusterID string
	// ServersMoved: no broker of the cluster answered, and every configured server named another cluster.
	ServersMoved bool

	Brokers []Broker
	Layout  *Layout   // nil until a broker has sent metadata
	Offsets []Offsets // by Index
	Held    []*Held   // by Index; nil for most

	Coordinators Coordinators
	Inquiry      Inquiry
	Access       Access

	GroupReads
	// OffsetsPartitions is the size of __consumer_offsets, watched or not.
	OffsetsPartitions int
	Producers         []ProducerKinds
	Settings          []Setting
	// MaxTransactionTimeout is the highest transaction.max.timeout.ms, or zero unless every broker has given its own.
	MaxTransactionTimeout time.Duration

	Durations map[Collector]time.Duration // has every enabled collector
	Problems  []Problem
	Traffic   []Traffic
}

// Traffic is what has been asked of the cluster through one API, since the start.
type Traffic struct {
	API                                string
	Requests, SentBytes, ReceivedBytes uint64
}

// Up reports whether some broker answered.
func (s *Snapshot) Up() bool {
	return slices.ContainsFunc(s.Brokers, func(b Broker) bool { return b.Up })
}

// Enabled reports whether a collector is turned on.
func (s *Snapshot) Enabled(collector Collector) bool {
	_, enabled := s.Durations[collector]
	return enabled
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
	// Grew: the log end has moved since the last collection, or was not read then.
	Grew bool
	// Producers are those with an open transaction, and those of the followed transactions that have ended.
	Producers []Producer
	Reading   Reading
	// Released: what held the LSO ended while this collection ran.
	Released bool
	// AtLogStart: deletion has reached the LSO, and so may have moved it. Read only where it has moved, and the producers are not read.
	AtLogStart bool
	// HWStuck: the high watermark stayed below the log end when it was read again.
	HWStuck   bool
	Followers []Follower
}

// Reading says whether a partition's producers were read, or why not.
type Reading int8

// Most holds need no reading.
const (
	NotAsked Reading = iota
	Read
	PutOff     // a verdict needs them, but the broker has been asked for enough in this collection
	ReadFailed // this time
	Hidden     // for good, by an ACL or an old Kafka
)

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
