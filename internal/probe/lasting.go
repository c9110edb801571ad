package probe

import (
	"context"
	"errors"
	"time"
)

// Replication and commits take milliseconds. What outlasts these further looks is not just in progress.
var pausesBetweenLooks = []time.Duration{0, 20 * time.Millisecond, 60 * time.Millisecond, 170 * time.Millisecond}

// lasting has look narrow down the suspects a few times, and returns those left. done is false if time ran out.
func lasting[T any](ctx context.Context, suspects []T, look func([]T) ([]T, error)) (left []T, done bool, err error) {
	for _, pause := range pausesBetweenLooks {
		if len(suspects) == 0 {
			break
		}
		if pause > remaining(ctx)/4 {
			return nil, false, err
		}
		time.Sleep(pause)
		var failed error
		suspects, failed = look(suspects)
		err = errors.Join(err, failed)
	}
	return suspects, true, err
}
