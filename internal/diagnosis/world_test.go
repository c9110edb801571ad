package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const topicName = "t"

// world is a model of one topic and three brokers that take turns as its coordinator.
// It takes snapshots in the probe's order, and lets a test act, or a read fail, between any two reads.
type world struct {
	*Diagnoser
	now  time.Time
	skew time.Duration // of the clock of broker 0, the first coordinator

	logs       []modelLog
	txns       map[int64]*snapshot.Transaction // by producer id
	stateEpoch int
	layout     *snapshot.Layout
	groups     []snapshot.Group

	between func()
	fails   func(read string) bool
}

type modelLog struct {
	start, end int64
	open       []snapshot.Producer
	epoch      int32
}

func newWorld(partitions int) *world {
	w := &world{
		now: time.Unix(1_800_000_000, 0), logs: make([]modelLog, partitions), txns: map[int64]*snapshot.Transaction{},
		between: func() {}, fails: func(string) bool { return false },
	}
	w.restart()
	w.relayout()
	return w
}

func (w *world) restart() {
	w.Diagnoser = New(Options{
		WatchTopic: func(string) bool { return true }, Throughput: true, Freshness: true, DirtyReaders: true, Settings: true, MarkerAllowance: 10,
	})
}

func (w *world) relayout() {
	var placements []snapshot.Placement
	for _, log := range w.logs {
		placements = append(placements, snapshot.Placement{Leader: log.epoch % 3, Epoch: log.epoch})
	}
	w.layout = &snapshot.Layout{}
	w.layout.Add(topicName, [16]byte{1}, placements)
}

func (w *world) coordinator() int32 { return int32(w.stateEpoch % 3) }

func (w *world) failing(reads ...string) {
	w.fails = func(read string) bool { return slices.Contains(reads, read) }
}

func partition(n int) snapshot.Partition {
	return snapshot.Partition{Topic: topicName, Number: int32(n)}
}

// open adds a partition to a producer's transaction, beginning one if need be, and writes to it.
func (w *world) open(producer int64, p int, timeout time.Duration) {
	txn := w.txns[producer]
	if txn == nil || !txn.State.Open() {
		txn = &snapshot.Transaction{ID: fmt.Sprint("id-", producer), ProducerID: producer, State: snapshot.Ongoing, Timeout: timeout, Start: w.now}
		if w.coordinator() == 0 {
			txn.Start = w.now.Add(w.skew)
		}
		w.txns[producer] = txn
	}
	if !slices.Contains(txn.Partitions, partition(p)) {
		txn.Partitions = append(slices.Clip(txn.Partitions), partition(p))
	}
	w.write(producer, p)
}

// write appends a transactional record. On its own, that is a hang.
func (w *world) write(producer int64, p int) {
	log := &w.logs[p]
	at := slices.IndexFunc(log.open, func(o snapshot.Producer) bool { return o.ID == producer })
	if at < 0 {
		at, log.open = len(log.open), append(log.open, snapshot.Producer{ID: producer, StartOffset: log.end})
	}
	log.open[at].Sequence++
	log.end++
}

// step takes a transaction one step towards its end: the decision, one marker, or completion.
func (w *world) step(producer int64, commit bool) {
	switch txn := w.txns[producer]; {
	case txn == nil || !txn.State.Open():
	case txn.State == snapshot.Ongoing:
		txn.State = map[bool]snapshot.State{true: snapshot.PrepareCommit, false: snapshot.PrepareAbort}[commit]
	case len(txn.Partitions) > 0:
		w.mark(producer, int(txn.Partitions[0].Number))
		txn.Partitions = txn.Partitions[1:]
	default:
		txn.State = map[snapshot.State]snapshot.State{snapshot.PrepareCommit: snapshot.CompleteCommit, snapshot.PrepareAbort: snapshot.CompleteAbort}[txn.State]
	}
}

func (w *world) mark(producer int64, p int) {
	log := &w.logs[p]
	log.open = slices.DeleteFunc(log.open, func(o snapshot.Producer) bool { return o.ID == producer })
	log.end++
}

// end finishes the transaction of producer 1.
func (w *world) end(commit bool) {
	for w.txns[1].State.Open() {
		w.step(1, commit)
	}
}

func (l *modelLog) lso() int64 {
	lso := l.end
	for _, open := range l.open {
		lso = min(lso, open.StartOffset)
	}
	return max(lso, l.start)
}

// after lets time pass, and scrapes.
func (w *world) after(d time.Duration) *Report {
	w.now = w.now.Add(d)
	return w.Diagnose(w.snapshot())
}

func (w *world) snapshot() *snapshot.Snapshot {
	snap := &snapshot.Snapshot{Time: w.now, Layout: w.layout, Held: make([]*snapshot.Held, len(w.logs)), Groups: w.groups, GroupsWhole: true}
	followed := w.Focus().Partitions
	for p := range w.logs {
		leo := w.logs[p].end
		w.between()
		lso := w.logs[p].lso()
		o := snapshot.Offsets{LSO: lso, HW: max(lso, leo), LEO: max(lso, leo), Readable: !w.fails("offsets")}
		if snap.Offsets = append(snap.Offsets, o); o.Readable && (o.LSO < o.LEO || slices.Contains(followed, partition(p))) {
			snap.Held[p] = &snapshot.Held{}
		}
	}
	w.eachHeld(snap, func(p int, held *snapshot.Held) {
		if held.ProducersRead = !w.fails("producers"); held.ProducersRead {
			held.Producers = slices.Clone(w.logs[p].open)
		}
	})

	view := &snap.Coordinators
	view.From, view.Listed = w.now, true
	view.StateLog = []snapshot.Placement{{Leader: w.coordinator(), Epoch: int32(w.stateEpoch), Replicas: []int32{0, 1, 2}}}
	w.between()
	for producer := range int64(8) {
		if txn := w.txns[producer]; w.fails("coordinator") {
			view.Listed = false
		} else if txn != nil && !w.fails("acl") {
			txn.Coordinator = w.coordinator()
			view.Transactions = append(view.Transactions, *txn)
		}
	}
	view.To = w.now

	unclaimed := maps.Collect(snap.Unclaimed)
	w.eachHeld(snap, func(p int, held *snapshot.Held) {
		blocker, suspect := unclaimed[snapshot.Index(p)]
		switch {
		case !held.ProducersRead:
			held.Released = w.logs[p].lso() > snap.Offsets[p].LSO
			held.AtLogStart = snap.Offsets[p].LSO <= w.logs[p].start && snap.Offsets[p].LSO < snap.Offsets[p].HW
		case suspect && !w.fails("second look"):
			held.Released = !slices.ContainsFunc(w.logs[p].open, blocker.Same)
			held.Orphaned = !held.Released && view.Listed && !w.fails("acl") && snap.Layout.Placements[p].Epoch == w.logs[p].epoch
			// A coordinator in mid-move is missing with no error, and only the epochs betray it.
			view.Epochs = fmt.Sprint(w.stateEpoch)
		}
	})
	return snap
}

func (w *world) eachHeld(snap *snapshot.Snapshot, visit func(int, *snapshot.Held)) {
	for p := range w.logs {
		if held := snap.Held[p]; held != nil {
			w.between()
			visit(p, held)
		}
	}
}

func holdOn(report *Report, p int) Hold {
	for _, hold := range report.Holds {
		if hold.Partition == partition(p) {
			return *hold
		}
	}
	return Hold{}
}
