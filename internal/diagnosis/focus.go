package diagnosis

import (
	"math"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Focus is what the next snapshot should look at closely. It is valid until the next call.
func (d *Diagnoser) Focus() snapshot.Focus {
	focus := snapshot.Focus{
		Holds: d.holds.followed[:0], Transactions: make(map[string]snapshot.FollowedTransaction, len(d.txns)),
		BaselineTimeout: d.timeoutJudgedBy(0), Owners: map[int64]string{}, GroupFocus: d.groupFocus(),
	}
	for _, hold := range d.holds.all {
		d.focusOnHold(&focus, hold)
	}
	for _, app := range d.applications.regular {
		if app.failedID != "" {
			focus.Transactions[app.failedID] = snapshot.FollowedTransaction{Coordinator: snapshot.NoBroker}
		}
	}
	for id, txn := range d.txns {
		focus.Transactions[id] = d.followed(txn)
	}
	for name, topic := range d.topics {
		if topic.transactional {
			focus.TransactionalTopics = append(focus.TransactionalTopics, name)
		}
	}
	d.holds.followed = focus.Holds
	return focus
}

func (d *Diagnoser) focusOnHold(focus *snapshot.Focus, hold *Hold) {
	memory := d.topics[hold.Topic].holds[hold.Number]
	if memory == nil {
		return // It ended during the collection.
	}
	followed := snapshot.FollowedHold{Partition: hold.Partition, LSO: memory.lso, Notable: hold.Notable, Named: hold.Blocker.Producer.Known}
	if memory.txn != nil && !memory.txn.over {
		followed.Owner = memory.txn.ID
	}
	if followed.Named && hold.Blocker.TransactionalID != "" {
		focus.Owners[hold.Blocker.Producer.Value.ID] = hold.Blocker.TransactionalID
	}
	suspect := hold.Notable || memory.detail.olderThanProcess || d.nearlyOverdue(hold.Duration, hold.Usual)
	followed.NameIt = suspect && !followed.Named || len(hold.Behind) > 0
	focus.Holds = append(focus.Holds, followed)
	if hold.Notable {
		focus.Partitions = append(focus.Partitions, hold.Partition)
	}
	if memory.growthUnread {
		focus.GrowthUnread = append(focus.GrowthUnread, hold.Partition)
	}
	if hold.Stalled.Known {
		focus.Stalled = append(focus.Stalled, hold.Partition)
	}
}

func (d *Diagnoser) followed(txn *txnMemory) snapshot.FollowedTransaction {
	followed := snapshot.FollowedTransaction{
		Coordinator: txn.Coordinator, Start: txn.Start, LastWritten: txn.lastWritten, LastRecord: txn.baselines[txn.lastWritten].Producer,
		CheckWrites: d.soonJudged(txn),
	}
	if followed.CheckWrites && txn.pause.Known && txn.sight == writesSeen {
		followed.WithoutBaseline = txn.withoutBaseline()
	}
	if !d.openNow(txn) {
		followed.Coordinator = snapshot.NoBroker
	}
	// See markedAfterTimeout and onlyAMarkerBefore.
	if !d.now.Add(2*d.report.Interval).Before(d.deadline(txn)) || txn.pause.Known && (txn.client != Flink || txn.app != nil && txn.app.keepsID) {
		followed.EndShownOn = txn.anchor.Value
	}
	return followed
}

// soonJudged reports whether a verdict may soon depend on a transaction's silence. Without a known usual here, the rules may remember one.
func (d *Diagnoser) soonJudged(txn *txnMemory) bool {
	began, _ := d.clocks.began(txn.birth)
	age, usual := d.now.Sub(began), d.usual(txn.app, txn.anchor.Value)
	return usual.Transactions < KnownAfter || d.nearlyOverdue(age+d.report.Interval, usual) || txn.Timeout <= d.timeoutJudgedBy(max(age, usual.Duration))
}

// nearlyOverdue reports whether an age will be beyond the usual in the next collection.
func (d *Diagnoser) nearlyOverdue(age time.Duration, usual Usual) bool {
	return usual.Exists() && d.beyond(age+d.report.Interval, usual.Duration)
}

// timeoutJudgedBy is the longest timeout at which silence since its start makes a transaction of this age late in the next collection.
func (d *Diagnoser) timeoutJudgedBy(age time.Duration) time.Duration {
	if d.AllTransactions { // for thresholds below the defaults
		return math.MaxInt64
	}
	return time.Duration(float64(age+2*max(d.report.Interval, LateAfter)) / LateTimeoutShare)
}
