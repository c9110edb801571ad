package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// The default meaning of "late". Alerts take theirs from the rules; these only choose what
// is counted as history and what the cap keeps. A test holds the two equal.
const (
	LateAfter        = 5 * time.Second
	LateTimeoutShare = 0.1
	ExpiringShare    = 0.8
	StandInTimeout   = time.Minute
	UsualFactor      = 1.5
)

const notableAge = time.Second

// late is KafkaTxnLate at its default thresholds. alerts/tests/late.csv tests both.
func (d *Diagnoser) late(h *Hold) bool {
	age, silent, interval := h.Verified, h.Pause.Known, d.report.Interval
	reachesShare := func(part time.Duration) bool { return share(part, h.timeout()) >= LateTimeoutShare }

	stopped := silent && reachesShare(h.Pause.Value+interval) && d.pauseBeyond(h.Pause, h.Usual)
	overdue := h.Usual.Transactions >= KnownAfter && d.beyond(age, h.Usual.Duration) && (h.ApplicationSilent || reachesShare(age))
	expiring := silent && age > h.Usual.Duration+interval && h.Blocker.Timeout.Known && share(age, h.timeout()) >= ExpiringShare
	return h.Cause != Replication && age >= LateAfter && (stopped || overdue || expiring)
}

// beyond allows one interval, because a transaction can outlast its last sighting by that much.
func (d *Diagnoser) beyond(observed, usual time.Duration) bool {
	return observed > time.Duration(UsualFactor*float64(usual))+d.report.Interval
}

// pauseBeyond takes any silence as beyond a usual pause of zero, or none.
func (d *Diagnoser) pauseBeyond(pause Maybe[time.Duration], usual Usual) bool {
	return pause.Known && (usual.Pause == 0 || d.beyond(pause.Value, usual.Pause))
}

// notable is whatever the rules might call late, also under lower thresholds.
func (d *Diagnoser) notable(age time.Duration, pause, timeout Maybe[time.Duration], usual Usual) bool {
	return timeout.Known && 2*age > timeout.Value ||
		age >= notableAge && (!usual.Exists() || d.beyond(age, usual.Duration) || d.pauseBeyond(pause, usual))
}

// usual is the application's, or with none, the partition's.
func (d *Diagnoser) usual(app *application, p snapshot.Partition) Usual {
	if app != nil {
		return app.habit.usual(d.now)
	}
	if topic := d.topics[p.Topic]; topic != nil {
		return topic.habits[p.Number].usual(d.now)
	}
	return Usual{}
}

// activity is that of the blocker's whole transaction, where that is known.
func (h *holdMemory) activity() *activity {
	if h.txn != nil && !h.txn.over {
		return &h.txn.activity
	}
	if h.own == nil {
		h.own = &activity{}
	}
	return h.own
}

// began is the start of the blocker's transaction, or with no record of one, first sight.
func (d *Diagnoser) began(hold *holdMemory) (estimate, verified time.Time) {
	if hold.txn == nil {
		return hold.firstSeen, hold.firstSeen
	}
	estimate, verified = d.clocks.began(hold.txn.birth)
	return earlier(estimate, hold.firstSeen), earlier(verified, hold.firstSeen)
}

// assess adds a hold to the list.
func (d *Diagnoser) assess(p snapshot.Partition, hold *holdMemory, cause Cause) *Hold {
	began, verified := d.began(hold)
	h := Hold{
		Partition: p, Cause: cause, ProbablyHanging: hold.probablyHanging, Blocker: hold.blocker, Usual: d.usual(hold.app, p),
		Pause: hold.activity().pause, WritesHidden: hold.activity().sight == writesHidden,
		Duration: d.now.Sub(began), Verified: hold.lastSeen.Sub(verified),
	}
	h.ApplicationSilent = h.Pause.Known && (hold.app == nil || hold.app.silent)
	if hold.txn != nil && hold.blocker.Timeout.Known {
		h.Deadline = known(d.deadline(hold.txn))
	}
	h.Notable = cause == Hanging || h.ProbablyHanging || d.notable(h.Duration, h.Pause, h.Blocker.Timeout, h.Usual) ||
		cause == Replication && d.now.Sub(hold.firstSeen) >= notableAge
	h.Late = cause == Hanging || h.ProbablyHanging || d.late(&h)
	added := d.holds.add(&h)
	if h.Late && hold.topic.late == nil {
		// Counting starts at zero before the hold ends, so that the first one shows as an increase.
		hold.topic.late = &LateHolds{Topic: p.Topic, Outcomes: map[Outcome]uint64{}}
	}
	if h.Late && !hold.late {
		hold.late, d.report.BecameLate = true, append(d.report.BecameLate, added)
	}
	if txn := hold.txn; txn != nil && h.Notable && (!txn.blocks.Known || p.Compare(txn.blocks.Value) < 0) {
		txn.blocks = known(p)
	}
	return added
}

func (h *Hold) timeout() time.Duration {
	if h.Blocker.Timeout.Known {
		return h.Blocker.Timeout.Value
	}
	return StandInTimeout
}
