package diagnosis

import (
	"slices"
	"time"
)

const (
	usualMemory = 48 * time.Hour
	// KnownAfter is how many transactions make a usual good enough to judge a producer that still writes.
	KnownAfter = 3
)

// Usual is how long transactions last and pause at most, for an application or, with none, on a partition.
type Usual struct {
	Duration, Pause time.Duration
	// Transactions is how many it was learned from, parallel ones counted once.
	Transactions int
}

// Exists reports whether anything was learned.
func (u Usual) Exists() bool { return u.Transactions > 0 }

// habit learns a Usual.
type habit struct {
	hours     []activeHour // oldest first
	learned   Usual
	learnedAt time.Time
	countedAt time.Time
}

// activeHour has the greatest age and pause that were observed among the transactions that ended in it.
type activeHour struct {
	number          int64
	duration, pause time.Duration
}

// usual may be called on nil.
func (h *habit) usual(now time.Time) Usual {
	if h == nil || now.Sub(h.learnedAt) > usualMemory {
		return Usual{}
	}
	return h.learned
}

func (h *habit) learn(duration, pause time.Duration, firstSeen, now time.Time) {
	count := h.usual(now).Transactions
	if !firstSeen.Before(h.countedAt) {
		count, h.countedAt = count+1, now
	}
	number := now.Unix() / 3600
	h.hours = slices.DeleteFunc(h.hours, func(hour activeHour) bool { return time.Duration(number-hour.number)*time.Hour > usualMemory })
	if len(h.hours) == 0 || h.hours[len(h.hours)-1].number != number {
		h.hours = append(h.hours, activeHour{number: number})
	}
	last := &h.hours[len(h.hours)-1]
	last.duration, last.pause = max(last.duration, duration), max(last.pause, pause)
	h.learnedAt, h.learned = now, Usual{
		Duration:     h.greatest(func(hour activeHour) time.Duration { return hour.duration }),
		Pause:        h.greatest(func(hour activeHour) time.Duration { return hour.pause }),
		Transactions: count,
	}
}

// greatest is that of the last two active hours, or the second greatest of all if that is larger.
// So what a job does every night counts, and one outlier fades.
func (h *habit) greatest(of func(activeHour) time.Duration) time.Duration {
	var recent, first, second time.Duration
	for n, hour := range h.hours {
		value := of(hour)
		first, second = max(first, value), max(second, min(first, value))
		if n >= len(h.hours)-2 {
			recent = max(recent, value)
		}
	}
	return max(recent, second)
}
