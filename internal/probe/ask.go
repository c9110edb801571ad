package probe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// errBrokerDown stands for a failure that was already noted, with its cause.
var errBrokerDown = errors.New(snapshot.BrokerDown)

// ask sends a request and notes any failure.
func ask[Response kmsg.Response](r *round, b *broker, req kmsg.Request) (resp Response, ok bool) {
	if b.down != nil {
		r.note(b, errBrokerDown)
		return resp, false
	}
	start := time.Now()
	ctx, cancel := context.WithDeadline(r.ctx, r.deadlineFor(b))
	defer cancel()
	reply, err := b.Request(ctx, req)
	r.locked(func() { r.waited[b] += time.Since(start) })
	if err != nil {
		r.note(b, err)
		// The cost of these two grows with what a broker stores, so they can fail on a healthy one.
		heavy := req.Key() == int16(kmsg.ListTransactions) || req.Key() == int16(kmsg.DescribeProducers)
		if !r.aside && !heavy && !errors.Is(err, kafka.ErrUnsupported) {
			b.down = err
		}
		return resp, false
	}
	return reply.(Response), true
}

// deadlineFor keeps one broker from taking the later steps away from the others. A silent one
// gets half of the time left. A slow one would take nearly all in halves, so it gets none of the reserve.
func (r *round) deadlineFor(b *broker) time.Time {
	deadline := time.Now().Add(r.remaining() / 2)
	if deadline.After(r.reserveFrom) && r.slow(b) {
		return r.reserveFrom
	}
	return deadline
}

// slow reports whether a broker has taken over twice as long as is typical in this collection.
func (r *round) slow(b *broker) (slow bool) {
	r.locked(func() {
		waits := slices.Sorted(maps.Values(r.waited))
		slow = len(waits) > 0 && r.waited[b] > 2*waits[(len(waits)-1)/2]
	})
	return slow
}
