// Package diagnosis turns snapshots into findings. It does no I/O and reads no
// clock: it has the snapshot, the times in it and its memory of earlier ones.
package diagnosis

import (
	"regexp"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Options say what to work out besides holds and transactions, and how much of it gets series.
type Options struct {
	// Filters names what is watched. Replicas share it; shards of a cluster do not.
	Filters string
	// ApplicationPatterns name the application of an id by their first group.
	ApplicationPatterns []*regexp.Regexp
	// DetailLimit is how many partitions, and how many transactions, share the series that incidents leave.
	DetailLimit int
	// AllTransactions gives routine transactions series too.
	AllTransactions bool

	Throughput, Freshness, DirtyReaders bool
	// MarkerAllowance is the static lag per partition that is put down to transaction markers where producers cannot be read.
	MarkerAllowance int64
}

// Diagnoser is the memory of earlier snapshots. It is not safe for concurrent use.
type Diagnoser struct {
	Options
	origin, now time.Time // of the first and the latest snapshot
	report      *Report
	holds       holdList // of that report

	layout       *snapshot.Layout
	topics       map[string]*topicMemory
	txns         map[string]*txnMemory
	groups       map[string]*groupMemory
	clocks       clocks
	listings     listings
	applications applications
	timeouts     map[Timeout]time.Time // when the last was, by all its other fields

	consumers consumers
}

// New remembers nothing yet.
func New(opts Options) *Diagnoser {
	return &Diagnoser{
		Options: opts,
		report:  &Report{},
		txns:    map[string]*txnMemory{},
		groups:  map[string]*groupMemory{},
		clocks:  clocks{right: map[int32]bool{}},

		applications: applications{regular: map[string]*application{}, seenOnce: map[string]*application{}},
		timeouts:     map[Timeout]time.Time{},
	}
}

// Diagnose takes in the next snapshot. interval is the usual time between two.
func (d *Diagnoser) Diagnose(snap *snapshot.Snapshot, interval time.Duration) *Report {
	d.report = &Report{Interval: interval, Coverage: d.coverage(snap)}
	d.holds.reset()
	if snap.Layout == nil {
		return d.report
	}
	if d.now = later(snap.Time, snap.Coordinators.To); d.origin.IsZero() {
		d.origin = d.now
	}
	d.report.Started, d.report.Watching = d.origin, d.now.Sub(d.origin)
	d.followTopics(snap)
	d.followTransactions(snap)
	d.reportHolds(snap)
	d.reportTransactions(snap)
	d.reportTopics(snap)
	d.reportGroups(snap)
	d.reportApplications()
	d.reportUnsafe(snap)
	d.reportUndecided(snap)
	d.chooseDetail()
	d.report.Holds, d.report.RoutineHolds = d.holds.publish()
	return d.report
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
