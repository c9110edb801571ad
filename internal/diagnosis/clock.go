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
	right    map[int32]bool // absent until checked
	listedAt time.Time      // when the last whole listing began
}

// birth is when a transaction began, on the exporter's monotonic clock.
type birth struct {
	notBefore time.Time // a whole listing begun then lacked it; zero if there was none
	firstSeen time.Time
	stated    time.Time // by its coordinator
	clock     int32
	right     Maybe[bool] // what its own bounds say of stated
}

func (c *clocks) witness(txn *snapshot.Transaction, now time.Time) birth {
	b := birth{notBefore: c.listedAt, firstSeen: now, stated: now.Add(-now.Sub(txn.Start)), clock: txn.Coordinator}
	switch {
	case b.stated.After(now.Add(clockTolerance)), b.stated.Before(b.notBefore.Add(-clockTolerance)):
		b.right = known(false)
	case now.Sub(b.notBefore) <= tightWindow:
		b.right = known(true)
	}
	if b.right.Known {
		c.right[b.clock] = b.right.Value
	}
	return b
}

// began gives the best estimate, and the one that alerts may go by.
func (c *clocks) began(b birth) (estimate, verified time.Time) {
	right := b.right
	if !right.Known {
		right.Value, right.Known = c.right[b.clock]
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
