package probe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// timeBudget shares out the time of one collection, so that a slow broker costs only its own partitions.
type timeBudget struct {
	reserveFrom time.Time // the time after it is kept for the brokers that are not slow

	mu     sync.Mutex
	waited map[*broker]time.Duration
}

func (t *timeBudget) reset(ctx context.Context) {
	t.reserveFrom, t.waited = time.Now().Add(remaining(ctx)*3/4), map[*broker]time.Duration{}
}

func (t *timeBudget) spend(b *broker, waited time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waited[b] += waited
}

// deadline gives a request half of the time left. A slow broker would take nearly all in halves, so it gets none of the reserve.
func (t *timeBudget) deadline(ctx context.Context, b *broker) time.Time {
	deadline := time.Now().Add(remaining(ctx) / 2)
	if deadline.After(t.reserveFrom) && t.slow(b) {
		return t.reserveFrom
	}
	return deadline
}

// slow reports whether a broker has taken over twice as long as the median one in this collection.
func (t *timeBudget) slow(b *broker) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	waits := slices.Sorted(maps.Values(t.waited))
	return len(waits) > 0 && t.waited[b] > 2*waits[(len(waits)-1)/2]
}

func remaining(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}
