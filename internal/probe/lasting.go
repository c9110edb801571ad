package probe

import "time"

// Replication and commits take milliseconds. What outlasts these further looks is not just in progress.
var pausesBetweenLooks = []time.Duration{0, 20 * time.Millisecond, 60 * time.Millisecond, 170 * time.Millisecond}

// lasting has look narrow down the suspects a few times, and returns those left. ok is false if time ran out.
func lasting[T any](r *round, suspects []T, look func([]T) []T) (left []T, ok bool) {
	for _, pause := range pausesBetweenLooks {
		if len(suspects) == 0 {
			break
		}
		if pause > r.remaining()/4 {
			return nil, false
		}
		time.Sleep(pause)
		suspects = look(suspects)
	}
	return suspects, true
}
