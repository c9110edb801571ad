package diagnosis

import (
	"maps"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// longestLesson stands in for a timeout that is not known: the brokers' default maximum. What outlives it was a hang.
const longestLesson = 15 * time.Minute

// LateBuckets are the bounds of the histogram of late holds.
var LateBuckets = [...]time.Duration{
	10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour,
}

// end counts a hold that is over. One with no application teaches its partition what is usual.
func (d *Diagnoser) end(p snapshot.Partition, hold *holdMemory) {
	hold.topic.holds[p.Number] = nil
	_, verified := d.began(hold)
	length, timeout, ended := hold.lastSeen.Sub(verified), longestLesson, endUnseen
	if hold.txn != nil && hold.blocker.Timeout.Known {
		timeout, ended = hold.txn.Timeout, hold.txn.ending
	}
	if hold.late {
		hold.topic.late.count(ended.outcome(), length)
		d.report.Ended = append(d.report.Ended, EndedHold{p, hold.blocker, ended.outcome(), length})
	}
	if hold.app != nil || hold.abnormal || ended.failed() || length >= timeout {
		return
	}
	if hold.topic.habits == nil {
		hold.topic.habits = map[int32]*habit{}
	}
	if hold.topic.habits[p.Number] == nil {
		hold.topic.habits[p.Number] = &habit{}
	}
	hold.topic.habits[p.Number].learn(length, hold.longestPause(), hold.firstSeen, d.now)
}

func (h *holdMemory) longestPause() time.Duration {
	if h.txn != nil {
		return h.txn.longest
	}
	return h.activity().longest
}

func (l *LateHolds) count(outcome Outcome, length time.Duration) {
	l.Outcomes = maps.Clone(l.Outcomes) // Earlier reports share the map.
	l.Outcomes[outcome]++
	l.Count++
	l.Sum += length
	for i, bound := range LateBuckets {
		if length <= bound {
			l.Buckets[i]++
		}
	}
}
