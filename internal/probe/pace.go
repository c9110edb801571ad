package probe

import (
	"slices"
	"time"
)

const (
	// listingShare keeps ListTransactions, which locks every stored id, to 2% of a broker's time.
	listingShare = 50
	// cheapListing is a cost that needs no pacing: 2% of a one-second scrape interval.
	cheapListing = 20 * time.Millisecond
)

// listingPace spaces the listings on one broker that stores very many ids.
type listingPace struct {
	costs [3]time.Duration // of the listings that were answered, the latest first
	next  time.Time
	// resting: the last listing timed out. That says nothing of the cost, so only one collection is left out.
	resting bool
	err     error // of the last listing; it stands until the next
}

// pause goes by the cheapest recent listing, so that one garbage collection delays no warning.
func (p *listingPace) pause() time.Duration {
	if cheapest := slices.Min(p.costs[:]); cheapest > cheapListing {
		return cheapest * listingShare
	}
	return 0
}

// takeTurn is called once in each collection, and reports whether to list.
func (p *listingPace) takeTurn() bool {
	due := !p.resting && !time.Now().Before(p.next)
	p.resting = false
	return due
}

func (p *listingPace) record(start time.Time, cost time.Duration, err error) {
	if p.err, p.resting = err, timedOut(err); err == nil {
		p.costs = [3]time.Duration{cost, p.costs[0], p.costs[1]}
		p.next = start.Add(p.pause())
	}
}
