package diagnosis

import (
	"cmp"
	"maps"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// timeoutShownFor is how long a timeout stays in the report, for its alert.
const timeoutShownFor = 5 * time.Minute

// ending is how a transaction ended, as far as its id's next record shows.
type ending int

const (
	endUnseen ending = iota
	endCommitted
	// endWentOn: its producer began another. That it aborted first cannot be told from a commit.
	endWentOn
	// endReused: Flink registered the id again, as it does with a pooled one after its commit. That commit was not seen.
	endReused
	endAborted
	endTimedOut
	endRestarted
)

func (e ending) failed() bool { return e >= endAborted }

func (e ending) outcome() Outcome {
	switch e {
	case endCommitted:
		return Committed
	case endAborted:
		return Aborted
	case endTimedOut:
		return TimedOut
	default:
		return OutcomeUnknown
	}
}

// decided is the ending that a Prepare or Complete state of the transaction itself shows.
func (d *Diagnoser) decided(txn *txnMemory, state snapshot.State, snap *snapshot.Snapshot) ending {
	if state.Commits() {
		return endCommitted
	}
	// The broker looks for timeouts every 10 s, so a scrape can miss the transaction being overdue.
	if txn.overdue || d.pastDeadline(txn) && (txn.pause.Known || d.markedAfterTimeout(txn, snap)) {
		return endTimedOut
	}
	return endAborted
}

func (d *Diagnoser) pastDeadline(txn *txnMemory) bool { return !d.now.Before(d.deadline(txn)) }

// markedAfterTimeout reads the time of the abort from a marker, which a broker stamps.
// The stamp counts only if it lies between the two collections.
func (d *Diagnoser) markedAfterTimeout(txn *txnMemory, snap *snapshot.Snapshot) bool {
	producer, found := txn.producerOn(txn.anchor.Value, snap)
	marked := time.UnixMilli(producer.Stamp)
	return found && producer.StartOffset == snapshot.NotOpen &&
		marked.After(txn.lastSeen) && marked.Before(d.now) && !marked.Before(d.deadline(txn))
}

// superseded is the ending of a transaction that was last seen Ongoing, and whose id has moved on to next.
func (d *Diagnoser) superseded(txn *txnMemory, next *snapshot.Transaction, snap *snapshot.Snapshot) ending {
	// Its producer's own commit or abort raises the epoch by one under version 2, and not at all before.
	raised, app := next.Epoch-txn.Epoch, cmp.Or(txn.app, &application{})
	if next.ProducerID != txn.ProducerID { // The epochs ran out.
		return endWentOn
	}
	app.keepsEpoch = raised == 0 || app.keepsEpoch && raised != 1
	if next.State != snapshot.Empty && raised <= 1 {
		app.keepsID = true
		return endWentOn
	}

	// A new instance has registered the id or, under version 2, the producer has made several quick commits.
	// Flink makes none. For others, a crash leaves silence, and quick commits leave records.
	flink, brief := txn.client == Flink && !app.keepsID, d.observedAge(txn) < d.report.Interval
	// A pooled id goes up by two from one use to the next. A restored job raises it by three.
	if next.State != snapshot.Ongoing && next.State != snapshot.Empty {
		raised-- // by the end of the next
	}
	reused := brief || raised%2 == 0 && !app.ownEndAt.IsZero() && app.FailureStreak == 0
	silent := txn.pause.Known && txn.sight == writesSeen
	switch {
	case txn.overdue:
		return endTimedOut
	case flink && reused && !next.State.Commits():
		return endReused
	case brief, flink && reused:
		return endWentOn
	case flink, app.keepsEpoch, silent && (next.State == snapshot.Empty || txn.onlyAMarkerBefore(next, snap)):
		return endRestarted
	case d.pastDeadline(txn):
		return endUnseen
	default:
		return endWentOn
	}
}

// onlyAMarkerBefore reports whether the id's next transaction begins one offset after this one was last seen.
func (t *txnMemory) onlyAMarkerBefore(next *snapshot.Transaction, snap *snapshot.Snapshot) bool {
	producer, found := t.producerOn(t.anchor.Value, snap)
	return found && next.State == snapshot.Ongoing && producer.StartOffset == t.anchorEnd+1
}

func (t *txnMemory) producerOn(p snapshot.Partition, snap *snapshot.Snapshot) (snapshot.Producer, bool) {
	if i, watched := snap.Layout.Index(p); watched && snap.Held[i] != nil {
		return snap.Held[i].Producer(t.ProducerID)
	}
	return snapshot.Producer{}, false
}

// account books the transactions that ended to their applications. Failures
// come first, so that a commit outweighs them and nothing is learned beside a restart.
func (d *Diagnoser) account(ended []*txnMemory, records map[string]*snapshot.Transaction) {
	for _, txn := range ended {
		if txn.ending == endTimedOut && txn.anchor.Known {
			d.timeouts[Timeout{Application: txn.app.name(), Topic: txn.anchor.Value.Topic, Client: txn.client}] = d.now
		}
		if txn.app != nil && txn.ending.failed() {
			d.accountFailure(txn.app, txn)
		}
	}
	for _, txn := range ended {
		app := txn.app
		if app == nil || txn.ending == endUnseen || txn.ending.failed() {
			continue
		}
		if txn.ending != endReused {
			app.endedByItself(d.now)
		}
		if age := d.observedAge(txn); age < txn.Timeout && !txn.abnormal && !app.restartedAt.After(txn.birth.firstSeen) {
			app.habit.learn(age, txn.longest, txn.birth.firstSeen, d.now)
		}
	}
	for _, app := range d.applications.regular {
		if record := records[app.failedID]; record != nil && record.State.Commits() {
			app.endedByItself(d.now)
		}
	}

	maps.DeleteFunc(d.timeouts, func(_ Timeout, at time.Time) bool { return d.now.Sub(at) > timeoutShownFor })
	for timeout, at := range d.timeouts {
		timeout.At = at
		d.report.Timeouts = append(d.report.Timeouts, timeout)
	}
}

func (a *application) endedByItself(now time.Time) {
	a.ownEndAt, a.FailureStreak, a.failedID = now, 0, ""
}

// accountFailure counts parallel transactions once, but each timeout.
func (d *Diagnoser) accountFailure(app *application, txn *txnMemory) {
	if txn.ending == endTimedOut {
		app.Timeouts++
	}
	restarted := txn.ending == endRestarted || txn.client == Flink && txn.ending == endAborted // Flink aborts for no other reason.
	if restarted && !txn.birth.firstSeen.Before(app.restartedAt) {
		app.Restarts, app.restartedAt = app.Restarts+1, d.now
	}
	if d.observedAge(txn) >= LateAfter && !txn.birth.firstSeen.Before(app.failedAt) {
		app.FailureStreak, app.failedAt, app.failedID = app.FailureStreak+1, d.now, txn.ID
		d.applications.admit(app)
	}
}
