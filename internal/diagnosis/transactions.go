package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// txnMemory is one transaction, from first sight until it is known to have ended.
type txnMemory struct {
	snapshot.Transaction // as last seen
	application          string
	birth                birth
	lastSeen             time.Time
	over                 bool

	completingSince time.Time
	overdue         bool // seen Ongoing past its timeout
	writes          int64
	lastWrite       time.Time

	blocks Maybe[snapshot.Partition] // the first notable hold of this collection that is its own
	anchor Maybe[snapshot.Partition]
	detail detailMemory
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

func (d *Diagnoser) followTransactions(snap *snapshot.Snapshot) {
	// While a coordinator moves, two brokers can describe an id. The later record counts.
	records := map[string]*snapshot.Transaction{}
	for i := range snap.Coordinators.Transactions {
		record := &snap.Coordinators.Transactions[i]
		if rival := records[record.ID]; rival == nil ||
			cmp.Or(record.Start.Compare(rival.Start), cmp.Compare(progress(record.State), progress(rival.State))) > 0 {
			records[record.ID] = record
		}
	}
	// A listing can leave out a transaction with no error, so only a coordinator's word ends one.
	gone := slices.Sorted(slices.Values(snap.Coordinators.Gone))
	for id, txn := range d.txns {
		txn.blocks.Known = false
		switch record := records[id]; {
		case record != nil && record.Start.Equal(txn.Start):
			d.observe(txn, record)
		case record != nil:
			txn.over = true // The id has gone on to its next transaction.
		default:
			_, txn.over = slices.BinarySearch(gone, id)
		}
		if txn.over {
			delete(d.txns, id)
		}
	}
	for id, record := range records {
		if d.txns[id] == nil && record.State.Open() {
			last := d.listings.of(id)
			txn := &txnMemory{
				Transaction: *record, application: d.application(id), birth: d.clocks.boundStartTime(record, last, snap, d.now),
				lastWrite: d.now, detail: detailMemory{mayHaveAlert: last.began.IsZero()},
			}
			d.txns[id] = txn
			d.observe(txn, record)
		}
	}
	d.listings = d.listings.update(snap)
}

func (d *Diagnoser) observe(txn *txnMemory, record *snapshot.Transaction) {
	if progress(record.State) >= progress(txn.State) {
		txn.Transaction = *record
	}
	txn.lastSeen, txn.over = d.now, !txn.State.Open()
	if txn.State.Completing() && txn.completingSince.IsZero() {
		txn.completingSince = d.now
	}
	if _, began := d.clocks.began(txn.birth); txn.State == snapshot.Ongoing && d.now.Sub(began) >= txn.Timeout {
		txn.overdue = true
	}
	for _, p := range txn.Partitions {
		if topic := d.topics[p.Topic]; topic != nil {
			topic.transactional = true
		}
	}
}

// openNow reports whether this collection saw the transaction open.
func (d *Diagnoser) openNow(txn *txnMemory) bool { return !txn.over && txn.lastSeen.Equal(d.now) }

func (d *Diagnoser) reportTransactions(snap *snapshot.Snapshot) {
	d.report.Transactions = make([]Transaction, 0, len(d.txns))
	for _, txn := range d.txns {
		began, verified := d.clocks.began(txn.birth)
		t := Transaction{
			ID: txn.ID, Application: txn.application, State: txn.State, Seen: d.openNow(txn), Timeout: txn.Timeout, Deadline: d.deadline(txn),
			StatePartition: statePartition(snap, snapshot.HomePartition(txn.ID, len(d.listings))),
			Age:            d.now.Sub(began), Verified: txn.lastSeen.Sub(verified), Watched: len(txn.Partitions) == 0 || len(txn.Watched) > 0,
		}
		if t.Seen {
			t.Idle = d.idle(snap, txn)
		}
		if txn.State.Completing() {
			t.Completing = known(txn.lastSeen.Sub(txn.completingSince))
		}
		var usual Maybe[time.Duration]
		anchor := txn.blocks
		for _, p := range txn.Watched {
			if here := d.topics[p.Topic].usual(p.Number); here.Known {
				usual = known(max(usual.Value, here.Value))
			}
			if !txn.blocks.Known && (!anchor.Known || p.Compare(anchor.Value) < 0) {
				anchor = known(p)
			}
		}
		t.Notable = txn.blocks.Known || t.stuckCompleting() || d.notable(t.Age, known(t.Timeout), usual)
		if !txn.anchor.Known && t.Notable {
			txn.anchor = anchor
		}
		t.Anchor = cmp.Or(txn.anchor, anchor)
		d.report.Transactions = append(d.report.Transactions, t)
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

// idle is known only when every partition of the transaction shows its producers or has nothing open.
func (d *Diagnoser) idle(snap *snapshot.Snapshot, txn *txnMemory) Maybe[time.Duration] {
	writes := int64(len(txn.Partitions))
	for _, p := range txn.Partitions {
		i, watched := snap.Layout.Index(p)
		if !watched || !snap.Offsets[i].Readable {
			return Maybe[time.Duration]{}
		}
		held := snap.Held[i]
		if held == nil {
			continue
		}
		if !held.ProducersRead {
			return Maybe[time.Duration]{}
		}
		if producer, ok := held.Producer(txn.ProducerID); ok && producer.StartOffset != snapshot.NotOpen {
			writes += int64(producer.Sequence)<<40 + producer.Stamp
		}
	}
	if writes != txn.writes {
		txn.writes, txn.lastWrite = writes, d.now
	}
	return known(d.now.Sub(txn.lastWrite))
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
