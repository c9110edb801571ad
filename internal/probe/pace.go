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

// listingPace spaces the listings of a cluster with very many stored ids.
type listingPace struct {
	costs [3]time.Duration // the latest first
	last  time.Time
	pause time.Duration
	// problems are those of the last listing, which stand until the next.
	problems problemSet
}

func (p *listingPace) due(now time.Time) bool { return now.Sub(p.last) >= p.pause }

// record goes by the cheapest recent listing, so that one broker pause delays no warning.
func (p *listingPace) record(at time.Time, cost time.Duration) {
	p.costs = [3]time.Duration{cost, p.costs[0], p.costs[1]}
	p.last, p.pause = at, 0
	if cheapest := slices.Min(p.costs[:]); cheapest > cheapListing {
		p.pause = cheapest * listingShare
	}
}
