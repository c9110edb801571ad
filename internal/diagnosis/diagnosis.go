// Package diagnosis turns snapshots into findings. It does no I/O and reads no
// clock: it has the snapshot, the times in it and its memory of earlier ones.
package diagnosis

import (
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// assumedInterval stands in until two collections have been made.
const assumedInterval = 5 * time.Second

// Options say what to work out besides holds and transactions.
type Options struct {
	WatchTopic func(name string) bool

	Throughput, Freshness, DirtyReaders, Settings bool
	// MarkerAllowance is the static lag per partition that is put down to transaction markers.
	MarkerAllowance int64
}

// Diagnoser is the memory of earlier snapshots. It is not safe for concurrent use.
type Diagnoser struct {
	Options
	origin, now time.Time       // of the first and the latest snapshot
	gaps        []time.Duration // between the latest collections
	report      *Report

	layout *snapshot.Layout
	topics map[string]*topicMemory
	txns   map[string]*txnMemory
	groups map[string]*groupMemory
	clocks clocks

	doubtful []snapshot.Partition
}

// New remembers nothing yet.
func New(opts Options) *Diagnoser {
	return &Diagnoser{
		Options: opts,
		report:  &Report{Interval: assumedInterval},
		txns:    map[string]*txnMemory{},
		groups:  map[string]*groupMemory{},
		clocks:  clocks{right: map[int32]bool{}},
	}
}

// Diagnose takes in the next snapshot. One older than the last changes nothing.
func (d *Diagnoser) Diagnose(snap *snapshot.Snapshot) *Report {
	if snap.Layout == nil || snap.Time.Before(d.now) {
		return d.report
	}
	d.advance(later(snap.Time, snap.Coordinators.To))
	d.followTopics(snap)
	d.followTransactions(snap)
	d.reportHolds(snap)
	d.reportTransactions(snap)
	d.reportTopics(snap)
	d.reportGroups(snap)
	d.reportUnsafe(snap)
	return d.report
}

func (d *Diagnoser) advance(now time.Time) {
	d.report = &Report{Interval: assumedInterval, Holds: make([]*Hold, 0, len(d.report.Holds))}
	if d.now.IsZero() {
		d.origin = now
	} else {
		d.gaps = appendRecent(d.gaps, now.Sub(d.now), 8)
		// The upper quartile ignores both one outage and a second scraper's collections in between.
		d.report.Interval = slices.Sorted(slices.Values(d.gaps))[(len(d.gaps)-1)*3/4]
	}
	d.now = now
}

// Focus is what the next snapshot should look at closely.
func (d *Diagnoser) Focus() snapshot.Focus {
	focus := snapshot.Focus{
		Partitions: make([]snapshot.Partition, 0, len(d.report.Holds)), Transactions: make(map[string]int32, len(d.txns)), Doubtful: d.doubtful,
	}
	for _, hold := range d.report.Holds {
		if hold.Notable {
			focus.Partitions = append(focus.Partitions, hold.Partition)
		}
		if hold.Stalled.Known {
			focus.Stalled = append(focus.Stalled, hold.Partition)
		}
	}
	for id, txn := range d.txns {
		focus.Transactions[id] = txn.Coordinator
	}
	for name, topic := range d.topics {
		if topic.transactional {
			focus.TransactionalTopics = append(focus.TransactionalTopics, name)
		}
	}
	for _, group := range d.report.Groups {
		if group.Unstable.Known {
			focus.Unstable = append(focus.Unstable, group.Name)
		}
	}
	return focus
}

// appendRecent appends, keeping only the last few.
func appendRecent[T any](recent []T, next T, keep int) []T {
	if len(recent) >= keep {
		recent = slices.Delete(recent, 0, 1)
	}
	return append(recent, next)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
