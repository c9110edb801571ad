package snapshot

import "time"

// State is a coordinator's name for the phase of a transaction.
type State string

// The states that coordinators show.
const (
	Ongoing        State = "Ongoing"
	PrepareCommit  State = "PrepareCommit"
	PrepareAbort   State = "PrepareAbort"
	CompleteCommit State = "CompleteCommit"
	CompleteAbort  State = "CompleteAbort"
)

// OpenStates are those in which a transaction can hold a partition.
var OpenStates = []State{Ongoing, PrepareCommit, PrepareAbort}

// Completing reports whether the outcome is decided but the markers are not all written.
func (s State) Completing() bool { return s == PrepareCommit || s == PrepareAbort }

// Open reports whether s is one of OpenStates.
func (s State) Open() bool { return s == Ongoing || s.Completing() }

// Transaction is a coordinator's record of the latest transaction of one id.
type Transaction struct {
	ID          string
	ProducerID  int64
	Coordinator int32
	State       State
	Timeout     time.Duration
	Start       time.Time // by the coordinator's clock
	Partitions  []Partition
}

// Coordinators is what the transaction coordinators said.
type Coordinators struct {
	// The answers were given between From and To.
	From, To time.Time
	// Transactions has the open ones, and the followed ones whatever their state.
	Transactions []Transaction
	// Answered: at least one coordinator listed its transactions in this collection.
	Answered bool
	// Listed: in this collection, every coordinator listed and described its open transactions.
	Listed bool
	// Epochs identifies the leaders of the state log. It is set when a partition is Orphaned.
	Epochs string
	// ListingPause is how long listings are spaced to spare the brokers.
	ListingPause time.Duration
}

// Claim is a producer's hold on a partition, as its coordinator knows it.
type Claim struct {
	ProducerID int64
	Partition  Partition
}

// Claims indexes the open transactions by what they cover.
func (c *Coordinators) Claims() map[Claim]*Transaction {
	claims := make(map[Claim]*Transaction, len(c.Transactions))
	for i := range c.Transactions {
		if txn := &c.Transactions[i]; txn.State.Open() {
			for _, p := range txn.Partitions {
				claims[Claim{txn.ProducerID, p}] = txn
			}
		}
	}
	return claims
}
