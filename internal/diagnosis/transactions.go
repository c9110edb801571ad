package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// txnMemory is one transaction, from first sight until it is known to have ended.
type txnMemory struct {
	snapshot.Transaction              // as last seen open
	app                  *application // nil if it has no name, or no watched partition
	named                bool         // app has been looked up
	client               Client
	birth                birth
	activity

	lastSeen        time.Time
	completingSince time.Time
	overdue         bool // seen Ongoing past its timeout
	abnormal        bool // Kafka held it up, so it says nothing about what is usual
	ending          ending
	over            bool

	blocks      Maybe[snapshot.Partition] // the first notable hold of this collection that is its own
	anchor      Maybe[snapshot.Partition]
	anchorFixed bool  // since it became notable, because alerts carry it
	anchorEnd   int64 // its log end offset when the transaction was last seen
	detail      detailMemory
}

// progress orders the states of one transaction.
func progress(state snapshot.State) int {
	switch {
	case state == snapshot.Ongoing:
		return 0
	case state.Completing():
		return 1
	default:
		return 2
	}
}

// latestRecords picks the later record where two brokers describe an id, as they can while a coordinator moves.
func latestRecords(all []snapshot.Transaction) map[string]*snapshot.Transaction {
	records := make(map[string]*snapshot.Transaction, len(all))
	for i := range all {
		record := &all[i]
		if rival := records[record.ID]; rival == nil ||
			cmp.Or(record.Start.Compare(rival.Start), cmp.Compare(progress(record.State), progress(rival.State))) > 0 {
			records[record.ID] = record
		}
	}
	return records
}

func (d *Diagnoser) followTransactions(snap *snapshot.Snapshot) {
	records, gone := latestRecords(snap.Coordinators.Transactions), slices.Sorted(slices.Values(snap.Coordinators.Gone))
	var ended []*txnMemory
	for id, txn := range d.txns {
		txn.blocks.Known = false
		// A listing can leave out a transaction with no error, so only a coordinator's word ends one.
		if record := records[id]; record != nil {
			d.observe(txn, record, snap)
		} else {
			_, txn.over = slices.BinarySearch(gone, id)
		}
		if txn.over {
			ended = append(ended, txn)
			delete(d.txns, id)
		}
	}
	for id, record := range records {
		if d.txns[id] == nil && record.State.Open() {
			last := d.listings.of(id)
			d.txns[id] = &txnMemory{
				Transaction: *record, client: d.clientOf(record), birth: d.clocks.boundStartTime(record, last, snap, d.now),
				detail: detailMemory{olderThanProcess: last.began.IsZero()},
			}
			d.observe(d.txns[id], record, snap)
		}
	}
	d.listings = d.listings.update(snap)
	d.account(ended, records)
	for _, txn := range d.txns {
		d.observeWrites(&txn.activity, txn.writesIn(snap, d.now), d.verifiedStart(txn))
		txn.abnormal = txn.abnormal || txn.sight == writesUnread || !d.openNow(txn) || txn.State.Completing() && txn.completingSince.Before(d.now)
	}
	d.findSilentApplications(snap)
}

// observe takes in the latest record of a transaction's id.
func (d *Diagnoser) observe(txn *txnMemory, record *snapshot.Transaction, snap *snapshot.Snapshot) {
	same := record.Start.Equal(txn.Start) && record.State != snapshot.Empty // Before Kafka 4, Empty keeps the start.
	switch {
	case txn.ending != endUnseen:
	case !same:
		txn.ending = d.superseded(txn, record, snap)
	case record.State.Completing(), record.State.Ended():
		txn.ending = d.decided(txn, record.State, snap)
	}
	if txn.over = !same || !record.State.Open(); txn.over {
		return
	}

	if progress(record.State) >= progress(txn.State) {
		txn.Transaction = *record
	}
	txn.lastSeen = d.now
	if txn.State.Completing() && txn.completingSince.IsZero() {
		txn.completingSince = d.now
	}
	txn.overdue = txn.overdue || txn.State == snapshot.Ongoing && d.observedAge(txn) >= txn.Timeout
	if !txn.named && len(txn.Watched) > 0 {
		txn.named = true
		if txn.app = d.applicationFor(txn.ID); txn.app != nil {
			txn.app.Client, txn.app.Timeout = txn.client, txn.Timeout
		}
	}
	for n, p := range txn.Watched {
		if n > 0 && p.Topic == txn.Watched[n-1].Topic {
			continue
		}
		if topic := d.topics[p.Topic]; topic != nil {
			topic.transactional = true
		}
	}
}

func (d *Diagnoser) verifiedStart(txn *txnMemory) time.Time {
	_, verified := d.clocks.began(txn.birth)
	return verified
}

// observedAge is the verified age when the transaction was last seen open.
func (d *Diagnoser) observedAge(txn *txnMemory) time.Duration {
	return txn.lastSeen.Sub(d.verifiedStart(txn))
}

// openNow reports whether this collection saw the transaction open.
func (d *Diagnoser) openNow(txn *txnMemory) bool { return !txn.over && txn.lastSeen.Equal(d.now) }

func (d *Diagnoser) reportTransactions(snap *snapshot.Snapshot) {
	d.report.Transactions = make([]Transaction, 0, len(d.txns))
	for _, txn := range d.txns {
		d.report.Transactions = append(d.report.Transactions, d.assessTransaction(txn, snap))
	}
	slices.SortFunc(d.report.Transactions, func(a, b Transaction) int {
		return cmp.Or(
			trueFirst(a.stuckCompleting(), b.stuckCompleting()),
			trueFirst(a.pastHalf(), b.pastHalf()),
			trueFirst(a.Notable, b.Notable),
			cmp.Compare(b.Ratio(), a.Ratio()),
			cmp.Compare(a.ID, b.ID))
	})
}

func (d *Diagnoser) assessTransaction(txn *txnMemory, snap *snapshot.Snapshot) Transaction {
	began, _ := d.clocks.began(txn.birth)
	t := Transaction{
		ID: txn.ID, Application: txn.app.name(), Client: txn.client, State: txn.State, Seen: d.openNow(txn),
		ProducerID: txn.ProducerID, Partitions: txn.Watched, Watched: len(txn.Partitions) == 0 || len(txn.Watched) > 0,
		StatePartition: statePartition(snap, snapshot.HomePartition(txn.ID, len(d.listings))),
		Age:            d.now.Sub(began), Verified: d.observedAge(txn), Timeout: txn.Timeout, Deadline: d.deadline(txn),
	}
	if t.Seen && txn.sight == writesSeen && len(txn.Watched) == len(txn.Partitions) {
		t.Idle = known(txn.idle)
	}
	if txn.State.Completing() {
		t.Completing = known(txn.lastSeen.Sub(txn.completingSince))
	}
	if t.Seen && txn.State == snapshot.Ongoing && !txn.blocks.Known && txn.holds && txn.sight != writesUnread {
		t.BehindPause = txn.pause
	}
	anchor := txn.blocks
	if !anchor.Known && len(txn.Watched) > 0 {
		anchor = known(slices.MinFunc(txn.Watched, snapshot.Partition.Compare))
	}
	t.Notable = txn.blocks.Known || t.stuckCompleting() || d.notable(t.Age, txn.pause, known(t.Timeout), d.usual(txn.app, anchor.Value))
	if anchor.Known && !txn.anchorFixed {
		txn.anchor, txn.anchorFixed = anchor, t.Notable
	}
	if i, watched := snap.Layout.Index(txn.anchor.Value); watched && t.Seen {
		txn.anchorEnd = snap.Offsets[i].LEO
	}
	t.Anchor = txn.anchor
	return t
}

func (d *Diagnoser) deadline(txn *txnMemory) time.Time {
	began, _ := d.clocks.began(txn.birth)
	return began.Add(txn.Timeout)
}

func (t Transaction) stuckCompleting() bool { return t.Completing.Value >= notableAge }

func (t Transaction) pastHalf() bool { return 2*t.Age > t.Timeout }

// Ratio is the share of its timeout that the transaction has used.
func (t Transaction) Ratio() float64 { return share(t.Age, t.Timeout) }

func share(part, whole time.Duration) float64 {
	return float64(part) / float64(max(whole, time.Millisecond))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
