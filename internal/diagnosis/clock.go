package diagnosis

import (
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	// clockTolerance covers ordinary drift, and the time that a coordinator takes to publish a start.
	clockTolerance = time.Second
	// tightWindow is how closely a begin must be bracketed to say that a clock is right.
	tightWindow = 20 * time.Second
)

// clocks checks the coordinators' clocks against transactions that were seen to begin.
type clocks struct {
	right map[int32]bool // absent until checked

	// When the last whole listing began, and where the state log lived then.
	listedAt    time.Time
	listedUnder []snapshot.Placement
}

// birth is when a transaction began, on the exporter's monotonic clock.
type birth struct {
	notBefore time.Time // a whole listing begun then lacked it; zero if there was none
	firstSeen time.Time
	stated    time.Time   // by its coordinator
	stampers  []int32     // the brokers whose clock stated may come from
	right     Maybe[bool] // what its own bounds say of stated
}

func (c *clocks) witness(txn *snapshot.Transaction, snap *snapshot.Snapshot, now time.Time) birth {
	b := birth{notBefore: c.listedAt, firstSeen: now, stated: now.Add(-now.Sub(txn.Start)), stampers: c.stampers(txn, snap)}
	switch {
	case b.stated.After(now.Add(clockTolerance)), b.stated.Before(b.notBefore.Add(-clockTolerance)):
		b.right = known(false)
	case now.Sub(b.notBefore) <= tightWindow:
		b.right = known(true)
	}
	if b.right.Known && len(b.stampers) == 1 {
		c.right[b.stampers[0]] = b.right.Value
	}
	return b
}

// stampers are the brokers that can have been the coordinator when a transaction began. Its start time moves with it.
func (c *clocks) stampers(txn *snapshot.Transaction, snap *snapshot.Snapshot) (brokers []int32) {
	stateLog := snap.Coordinators.StateLog
	if len(stateLog) == 0 {
		for _, broker := range snap.Brokers {
			brokers = append(brokers, broker.ID)
		}
		return brokers
	}
	n := snapshot.HomePartition(txn.ID, len(stateLog))
	home := stateLog[n]
	neverMoved := home.Epoch == 0
	stayedSinceListing := len(c.listedUnder) == len(stateLog) && c.listedUnder[n].Epoch == home.Epoch
	if (neverMoved || stayedSinceListing) && home.Leader == txn.Coordinator {
		return []int32{home.Leader}
	}
	return home.Replicas
}

// verdict is wrong if one of the clocks is, and right only if all are.
func (c *clocks) verdict(brokers []int32) Maybe[bool] {
	allChecked := len(brokers) > 0
	for _, broker := range brokers {
		right, checked := c.right[broker]
		if checked && !right {
			return known(false)
		}
		allChecked = allChecked && checked
	}
	return Maybe[bool]{true, allChecked}
}

// began gives the best estimate, and the one that alerts may go by.
func (c *clocks) began(b birth) (estimate, verified time.Time) {
	right := b.right
	if !right.Known {
		right = c.verdict(b.stampers)
	}
	stated := earlier(b.stated, b.firstSeen)
	switch {
	case !right.Known:
		return stated, b.firstSeen
	case right.Value:
		return stated, stated
	default:
		return b.firstSeen, b.firstSeen
	}
}
