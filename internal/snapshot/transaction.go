package snapshot

import "time"

// State is a coordinator's name for the phase of a transaction.
type State string

// The states that coordinators show.
const (
	Empty          State = "Empty"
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

// Commits reports whether the outcome is decided, and is a commit.
func (s State) Commits() bool { return s == PrepareCommit || s == CompleteCommit }

// Open reports whether s is one of OpenStates.
func (s State) Open() bool { return s == Ongoing || s.Completing() }

// Ended reports whether s is known to hold nothing. A state that a later Kafka adds is neither Open nor Ended.
func (s State) Ended() bool { return s == Empty || s == CompleteCommit || s == CompleteAbort }

// Transaction is a coordinator's record of the latest transaction of one id.
type Transaction struct {
	ID          string
	ProducerID  int64
	Epoch       int16
	Coordinator int32
	State       State
	Timeout     time.Duration
	Start       time.Time // by the coordinator's clock
	Partitions  []Partition
	Watched     []Partition // those of them that pass the topic filters
	Indexes     []Index     // those of the watched that the Layout has
}

// Coordinators is what the transaction coordinators said.
type Coordinators struct {
	// The answers were given between From and To.
	From, To time.Time
	// Transactions has the open ones, and the followed ones whatever their state.
	Transactions []Transaction
	// Gone are the followed ids that their coordinator no longer knows, or no longer shows.
	Gone []string
	// Listed are the brokers whose open transactions were all listed and described in this collection.
	Listed []int32
	// StateLog is where the state log lives, as last known. It is empty if that is hidden or yet to be created.
	StateLog []Placement
	// ListingPause is the longest that any broker's listings are spaced, to spare it.
	ListingPause time.Duration
}
