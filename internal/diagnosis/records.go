package diagnosis

import (
	"math"
	"slices"
	"sort"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// plainSpans is in how many collections a log must have grown with no transaction in sight to count as plain, where its producers are hidden.
const plainSpans = 3

// recordEvidence says where a partition is known to hold records that a read_committed consumer is given, and where not.
// An offset can also be a marker or an aborted record, and nothing but a fetch tells them apart.
type recordEvidence struct {
	proven []recordRange
	// presumed rests on producers that went on to their next transaction, which an abort can look like. See presumedWait.
	presumed []recordRange
	aborting bool // the last transaction that showed its outcome here aborted

	markersFrom, markersTo int64 // these offsets are all markers
	// No transaction wrote these offsets. If plain, none had written here when its tail was last examined.
	plainFrom, plainTo int64
	plain              bool
	tailMemory
}

// recordRange holds a record somewhere from its first offset to its last. A list of them ascends.
type recordRange struct{ first, last int64 }

// firstRecord is an offset by which there is a record, at or after from.
func (d *Diagnoser) firstRecord(r *reader, log *consumedLog, o snapshot.Offsets, from int64) (by int64, found bool) {
	e, by := &log.records, o.HW
	switch {
	case from >= o.HW:
		return o.HW, false
	case max(from, e.plainFrom) < e.plainTo, e.plain && !r.topic.transactional:
		by = max(from, e.plainFrom)
	case !r.topic.transactional && !r.topic.hiddenAt.IsZero() && (r.reachesEnd || len(log.spans)-log.spanOf(from) >= plainSpans):
		return from, true
	case o.LSO < o.HW && (from <= o.LSO || from+1 < o.HW): // What is withheld waits too, however it will end.
		by = max(from, o.LSO)
	}
	by = min(by, recordBy(e.proven, from))
	return by, by < o.HW
}

// recordBy is the end of the first range at or after from.
func recordBy(ranges []recordRange, from int64) int64 {
	if n := sort.Search(len(ranges), func(n int) bool { return ranges[n].first >= from }); n < len(ranges) {
		return ranges[n].last
	}
	return math.MaxInt64
}

// presumedWait is for transactions whose outcome no scrape saw. A reader that stands still before them may be caught up
// behind aborts. So they count only if the group itself shows trouble: its members have died, or its last commit was far behind.
func (d *Diagnoser) presumedWait(p *position, log *consumedLog, from int64, died bool) (w wait) {
	w.least, w.leastCut = log.age(recordBy(log.records.presumed, from), d.instant())
	if died || w.least == 0 {
		return w
	}
	if p.moved {
		p.troubled().movedAt = known(d.instant())
	}
	if p.trouble != nil && p.trouble.movedAt.Known {
		// It is the wait at that commit, and stands for as long again, because the commit may have been the last one needed.
		if still := time.Duration(d.instant() - p.trouble.movedAt.Value); w.least > 2*still {
			w.least -= still
			return w
		}
	}
	return wait{}
}

func (e *recordEvidence) dropBelow(needed int64) {
	if len(e.proven)+len(e.presumed) > 0 {
		read := func(r recordRange) bool { return r.first < needed }
		e.proven, e.presumed = slices.DeleteFunc(e.proven, read), slices.DeleteFunc(e.presumed, read)
		e.answeredFrom = max(e.answeredFrom, min(needed, e.answeredTo)) // A group can be reset to what was dropped.
	}
}

// withRange adds a range unless one says as much, and thins out the list as the timeline merges its spans.
func (l *consumedLog) withRange(ranges []recordRange, next recordRange, now instant) []recordRange {
	if n := len(ranges); next.first > next.last || n > 0 && ranges[n-1].first >= next.first {
		return ranges
	}
	if ranges = append(ranges, next); len(ranges)%mergeEvery != 0 {
		return ranges
	}
	kept := ranges[:1]
	for n := 1; n < len(ranges)-1; n++ {
		before, _ := l.age(kept[len(kept)-1].first, now)
		if after, _ := l.age(ranges[n+1].last, now); (before-after)*2*coarseness > after {
			kept = append(kept, ranges[n])
		}
	}
	return append(kept[:min(len(kept), maxSpans)], next)
}

// noteCommittedRecords takes in the transactions that were ongoing in the last collection, and have been decided.
// Whatever such a one wrote lies at or above the LSO of that collection.
func (d *Diagnoser) noteCommittedRecords(snap *snapshot.Snapshot) {
	var decided []*txnMemory
	for _, txn := range d.consumers.ongoing {
		if txn.ending != endUnseen {
			decided = append(decided, txn)
		}
	}
	if len(decided) > 0 {
		d.noteDecided(decided, snap)
	}
	d.consumers.ongoing = d.consumers.ongoing[:0]
	for _, txn := range d.txns {
		if d.openNow(txn) && txn.ending == endUnseen && len(snap.Groups) > 0 {
			d.consumers.ongoing = append(d.consumers.ongoing, txn)
		}
	}
}

// noteBlockers remembers whose first record lies at each LSO.
func (d *Diagnoser) noteBlockers() {
	for _, hold := range d.holds.all {
		if log := d.log(hold.Partition); log != nil && hold.Expired == 0 {
			log.blocker = hold.Blocker.TransactionalID
		}
	}
}

func (d *Diagnoser) noteDecided(decided []*txnMemory, snap *snapshot.Snapshot) {
	// Where the producer has gone on, a later transaction of its may show an outcome.
	states := make(map[string]snapshot.State, len(decided))
	for _, record := range snap.Coordinators.Transactions {
		states[record.ID] = record.State
	}
	for _, txn := range decided {
		state := states[txn.ID]
		// A crash says nothing of the transactions before it. A producer's own abort may be one of many.
		crashed := txn.ending == endTimedOut || txn.ending == endRestarted || state == snapshot.Empty && txn.ending != endReused
		aborted := txn.ending == endAborted || state == snapshot.PrepareAbort || state == snapshot.CompleteAbort
		for _, p := range txn.Watched {
			log := d.log(p)
			i, watched := snap.Layout.Index(p)
			if log == nil || !watched || !snap.Offsets[i].Readable {
				continue
			}
			e, wrote := &log.records, recordRange{log.lso, snap.Offsets[i].HW - 1}
			if log.blocker == txn.ID && (txn.ending == endCommitted || !state.Commits()) { // A later transaction's commit says nothing of this one's start.
				wrote.last = min(wrote.last, wrote.first)
			}
			switch {
			case txn.ending == endCommitted, state.Commits() && !crashed && !aborted:
				e.proven, e.aborting = log.withRange(e.proven, wrote, d.instant()), false
			case crashed:
			case aborted:
				e.presumed, e.aborting = nil, true
			case !e.aborting:
				e.presumed = log.withRange(e.presumed, wrote, d.instant())
			}
		}
	}
}
