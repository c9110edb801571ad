package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// The default meaning of "late". Alerts take theirs from the rules; these only choose what
// is counted as history and what the cap keeps. A test holds the two equal.
const (
	LateAfter        = 5 * time.Second
	LateTimeoutShare = 0.1
	StandInTimeout   = time.Minute
	UsualFactor      = 1.5
)

const (
	notableAge = time.Second
	// The usual is the median of the last usualKept holds, once usualNeeded have ended.
	usualKept, usualNeeded = 5, 3
)

// LateBuckets are the bounds of the histogram of late holds.
var LateBuckets = [...]time.Duration{
	10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour,
}

// usual is not known for a nil topic, which is one that the metadata has yet to show.
func (t *topicMemory) usual(partition int32) Maybe[time.Duration] {
	if t != nil && len(t.lengths[partition]) >= usualNeeded {
		var buffer [usualKept]time.Duration
		lengths := append(buffer[:0], t.lengths[partition]...)
		slices.Sort(lengths)
		return known(lengths[len(lengths)/2])
	}
	return Maybe[time.Duration]{}
}

// beyond allows one interval, because a hold can outlast its last sighting by that much.
func (d *Diagnoser) beyond(held time.Duration, usual Maybe[time.Duration]) bool {
	return !usual.Known || held > time.Duration(UsualFactor*float64(usual.Value))+d.report.Interval
}

func (d *Diagnoser) notable(age time.Duration, timeout, usual Maybe[time.Duration]) bool {
	return timeout.Known && 2*age > timeout.Value || age >= notableAge && d.beyond(age, usual)
}

// began is the start of the blocker's transaction, or with no record of one, first sight.
func (d *Diagnoser) began(hold *holdMemory) (estimate, verified time.Time) {
	if hold.txn == nil {
		return hold.firstSeen, hold.firstSeen
	}
	estimate, verified = d.clocks.began(hold.txn.birth)
	return earlier(estimate, hold.firstSeen), earlier(verified, hold.firstSeen)
}

func (d *Diagnoser) assess(p snapshot.Partition, hold *holdMemory, cause Cause) *Hold {
	began, verified := d.began(hold)
	h := &Hold{
		Partition: p, Cause: cause, Blocker: hold.blocker, Usual: hold.topic.usual(p.Number),
		Duration: d.now.Sub(began), Verified: hold.lastSeen.Sub(verified),
	}
	if hold.txn != nil && hold.blocker.Timeout.Known {
		h.Deadline = known(d.deadline(hold.txn))
	}
	h.Notable = cause == Hanging || d.notable(h.Duration, h.Blocker.Timeout, h.Usual) ||
		cause == Replication && d.now.Sub(hold.firstSeen) >= notableAge
	h.Late = cause == Hanging || d.late(h)
	if h.Late && hold.topic.late == nil {
		// Counting starts at zero before the hold ends, so that the first one shows as an increase.
		hold.topic.late = &LateHolds{Topic: p.Topic, Outcomes: map[Outcome]uint64{}}
	}
	if h.Late && !hold.late {
		hold.late, d.report.BecameLate = true, append(d.report.BecameLate, h)
	}
	if txn := hold.txn; txn != nil && h.Notable && (!txn.blocks.Known || p.Compare(txn.blocks.Value) < 0) {
		txn.blocks = known(p)
	}
	return h
}

// late is KafkaTxnLate at its default thresholds. alerts/tests/late.csv tests both.
func (d *Diagnoser) late(h *Hold) bool {
	return h.Cause != Replication && h.Verified >= LateAfter && share(h.Verified, h.timeout()) >= LateTimeoutShare && d.beyond(h.Verified, h.Usual)
}

func (h *Hold) timeout() time.Duration {
	if h.Blocker.Timeout.Known {
		return h.Blocker.Timeout.Value
	}
	return StandInTimeout
}

func moreAbnormal(a, b *Hold) int {
	if order := cmp.Or(
		trueFirst(a.Cause == Hanging, b.Cause == Hanging),
		trueFirst(a.Late, b.Late),
		trueFirst(a.Stalled.Known, b.Stalled.Known),
		trueFirst(a.Notable, b.Notable),
		trueFirst(a.Cause == Unknown && a.Blocker.Producer.Known, b.Cause == Unknown && b.Blocker.Producer.Known),
		cmp.Compare(share(b.Duration, b.timeout()), share(a.Duration, a.timeout())),
	); order != 0 {
		return order
	}
	return a.Compare(b.Partition)
}

// end counts a hold that is over, and learns from it if it was ordinary.
func (d *Diagnoser) end(p snapshot.Partition, hold *holdMemory, after *snapshot.Held) {
	hold.topic.holds[p.Number] = nil
	began, verified := d.began(hold)
	length, outcome := hold.lastSeen.Sub(verified), d.outcome(hold, after)
	if hold.late {
		hold.topic.late.count(outcome, length)
		d.report.Ended = append(d.report.Ended, EndedHold{p, hold.blocker, outcome, length})
	}
	timeout := hold.blocker.Timeout
	seenInPart := !began.Equal(verified) && hold.txn.birth.notBefore.IsZero() // It began before the exporter did.
	if hold.abnormal || outcome == Aborted || outcome == TimedOut ||
		timeout.Known && 2*length >= timeout.Value || seenInPart {
		return
	}
	if hold.topic.lengths == nil {
		hold.topic.lengths = map[int32][]time.Duration{}
	}
	hold.topic.lengths[p.Number] = appendRecent(hold.topic.lengths[p.Number], length, usualKept)
}

func (d *Diagnoser) outcome(hold *holdMemory, after *snapshot.Held) Outcome {
	txn := hold.txn
	if txn == nil || !hold.blocker.Timeout.Known {
		return OutcomeUnknown
	}
	switch txn.State {
	case snapshot.PrepareCommit, snapshot.CompleteCommit:
		return Committed
	case snapshot.PrepareAbort, snapshot.CompleteAbort:
		if txn.overdue || d.markedAfterTimeout(hold, after) {
			return TimedOut
		}
		return Aborted
	default:
		return OutcomeUnknown
	}
}

// markedAfterTimeout reads the time of the abort from its marker, which a broker stamps.
// The stamp counts only if it lies between the two collections.
func (d *Diagnoser) markedAfterTimeout(hold *holdMemory, after *snapshot.Held) bool {
	producer, found := after.Producer(hold.txn.ProducerID)
	marked := time.UnixMilli(producer.Stamp)
	_, began := d.clocks.began(hold.txn.birth)
	return found && producer.StartOffset == snapshot.NotOpen && hold.txn.completingSince.IsZero() &&
		marked.After(hold.lastSeen) && marked.Before(d.now) && marked.Sub(began) >= hold.txn.Timeout
}

func (l *LateHolds) count(outcome Outcome, length time.Duration) {
	l.Outcomes = maps.Clone(l.Outcomes) // Earlier reports share the map.
	l.Outcomes[outcome]++
	l.Count++
	l.Sum += length
	for i, bound := range LateBuckets {
		if length <= bound {
			l.Buckets[i]++
		}
	}
}
