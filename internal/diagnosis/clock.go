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
}

// birth is when a transaction began, on the exporter's monotonic clock.
type birth struct {
	notBefore    time.Time // a whole listing begun then lacked it; zero if there was none
	firstSeen    time.Time
	stated       time.Time   // by its coordinator
	coordinators []int32     // the brokers whose clock stated may come from
	right        Maybe[bool] // what its own bounds say of stated
}

// boundStartTime places a new transaction between the last listing that lacked it and now, and checks its coordinator's clock by that.
func (c *clocks) boundStartTime(txn *snapshot.Transaction, last listing, snap *snapshot.Snapshot, now time.Time) birth {
	b := birth{notBefore: last.began, firstSeen: now, stated: now.Add(-now.Sub(txn.Start)), coordinators: possibleCoordinators(txn, last, snap)}
	switch {
	case b.stated.After(now.Add(clockTolerance)), b.stated.Before(b.notBefore.Add(-clockTolerance)):
		b.right = known(false)
	case now.Sub(b.notBefore) <= tightWindow:
		b.right = known(true)
	}
	if b.right.Known && len(b.coordinators) == 1 {
		c.right[b.coordinators[0]] = b.right.Value
	}
	return b
}

// possibleCoordinators are the brokers that can have been the coordinator when a transaction began. Its start time moves with it.
func possibleCoordinators(txn *snapshot.Transaction, last listing, snap *snapshot.Snapshot) (brokers []int32) {
	stateLog := snap.Coordinators.StateLog
	if len(stateLog) == 0 {
		for _, broker := range snap.Brokers {
			brokers = append(brokers, broker.ID)
		}
		return brokers
	}
	home := stateLog[snapshot.HomePartition(txn.ID, len(stateLog))]
	neverMoved, stayedSinceListing := home.Epoch == 0, !last.began.IsZero() && last.epoch == home.Epoch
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
		right = c.verdict(b.coordinators)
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
