package scripttest

import (
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Log is one partition. A copy shares nothing that changes.
type Log struct {
	Start, End int64
	// Unreplicated offsets lie between the high watermark and End.
	Unreplicated int64
	Open         []snapshot.Producer
	// Finished is how many other producers it remembers.
	Finished int
}

// LSO is the last stable offset.
func (l Log) LSO() int64 {
	lso := l.End - l.Unreplicated
	for _, open := range l.Open {
		lso = min(lso, open.StartOffset)
	}
	return max(lso, l.Start)
}

// Transaction is a coordinator's record of an id. A copy shares nothing that changes.
type Transaction struct {
	ProducerID int64
	Epoch      int16
	State      snapshot.State
	Start      time.Time
	Timeout    time.Duration
	Partitions []int32
}

func (c *Cluster) home(id string) int32 { return snapshot.HomePartition(id, len(c.Phases)) }

// Register gives an id a producer id, unless it has a transaction open.
func (c *Cluster) Register(id string, producerID int64, timeout time.Duration) {
	if c.Phases[c.home(id)] == Coordinating && !c.Txns[id].State.Open() {
		c.Txns[id] = Transaction{ProducerID: producerID, Epoch: c.Txns[id].Epoch + 1, State: snapshot.Empty, Timeout: timeout}
	}
}

// Fence is the broker's abort of an Ongoing transaction, at its timeout or for a new instance. It raises the epoch under any version.
func (c *Cluster) Fence(id string) {
	if txn := c.Txns[id]; txn.State == snapshot.Ongoing {
		txn.State, txn.Epoch = snapshot.PrepareAbort, txn.Epoch+1
		c.Txns[id] = txn
		c.End(id, false)
	}
}

// Restart is a new instance's start under an id.
func (c *Cluster) Restart(id string) {
	c.Fence(id)
	c.Register(id, c.Txns[id].ProducerID, c.Txns[id].Timeout)
}

// Open adds a partition to an id's transaction, beginning one if need be, and writes to it.
// It returns the open transaction's start offset there, or false if the coordinator would refuse.
func (c *Cluster) Open(id string, partition int) (start int64, ok bool) {
	txn, registered := c.Txns[id]
	if !registered || c.Phases[c.home(id)] != Coordinating || txn.State.Completing() {
		return 0, false
	}
	if !txn.State.Open() {
		coordinator := c.Brokers[c.Leader(StatePartition(int(c.home(id))))]
		txn.State, txn.Start = snapshot.Ongoing, time.Now().Add(coordinator.Skew)
	}
	if !slices.Contains(txn.Partitions, int32(partition)) {
		txn.Partitions = append(slices.Clip(txn.Partitions), int32(partition))
	}
	c.Txns[id] = txn
	return c.Write(txn.ProducerID, partition), true
}

// Write appends a transactional record, and returns its transaction's start offset. On its own, that is a hang.
func (c *Cluster) Write(producerID int64, partition int) (start int64) {
	log := &c.Logs[partition]
	log.Open = slices.Clone(log.Open)
	at := slices.IndexFunc(log.Open, func(p snapshot.Producer) bool { return p.ID == producerID })
	if at < 0 {
		at, log.Open = len(log.Open), append(log.Open, snapshot.Producer{ID: producerID, StartOffset: log.End})
	}
	log.Open[at].Sequence++
	log.End++
	return log.Open[at].StartOffset
}

// Mark appends the marker that ends a producer's transaction on a partition.
func (c *Cluster) Mark(producerID int64, partition int) {
	log := &c.Logs[partition]
	log.Open = slices.DeleteFunc(slices.Clone(log.Open), func(p snapshot.Producer) bool { return p.ID == producerID })
	log.End++
}

// Step takes a transaction one step towards its end: the decision, one marker, or completion.
// It reports whether there was one to take.
func (c *Cluster) Step(id string, commit bool) bool {
	txn := c.Txns[id]
	if txn.State == snapshot.Ongoing && !c.Version1 {
		txn.Epoch++
	}
	switch {
	case !txn.State.Open() || c.Phases[c.home(id)] != Coordinating:
		return false
	case txn.State == snapshot.Ongoing && commit:
		txn.State = snapshot.PrepareCommit
	case txn.State == snapshot.Ongoing:
		txn.State = snapshot.PrepareAbort
	case len(txn.Partitions) > 0:
		c.Mark(txn.ProducerID, int(txn.Partitions[0]))
		txn.Partitions = txn.Partitions[1:]
	case txn.State == snapshot.PrepareCommit:
		txn.State = snapshot.CompleteCommit
	default:
		txn.State = snapshot.CompleteAbort
	}
	c.Txns[id] = txn
	return true
}

// End takes all the steps.
func (c *Cluster) End(id string, commit bool) {
	for stepped := true; stepped; {
		stepped = c.Step(id, commit)
	}
}
