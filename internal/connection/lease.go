package connection

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// lease shares between connections something that expires: a token or a ticket.
type lease[T any] struct {
	held     atomic.Pointer[leased[T]]
	requests singleflight.Group
}

type leased[T any] struct {
	value             T
	renewAt, retireAt time.Time
}

// get renews in the background from half of the value's life on, so that a slow or failing
// issuer delays no connection while the value is still good. A value with no expiry is used once.
// If ctx ends first, the error is context.DeadlineExceeded.
func (l *lease[T]) get(ctx context.Context, request func() (value T, expiry time.Time, err error)) (value T, err error) {
	held, now := l.held.Load(), time.Now()
	if held != nil && now.Before(held.renewAt) {
		return held.value, nil
	}
	renewal := l.requests.DoChan("", func() (any, error) {
		value, expiry, err := request()
		if life := expiry.Sub(now); err == nil && life > 0 {
			l.held.Store(&leased[T]{value, now.Add(life / 2), now.Add(life - life/10)})
		}
		return value, err
	})
	if held != nil && now.Before(held.retireAt) {
		return held.value, nil
	}
	select {
	case result := <-renewal:
		return result.Val.(T), result.Err
	case <-ctx.Done():
		return value, context.DeadlineExceeded
	}
}

func (l *lease[T]) forget() { l.held.Store(nil) }
