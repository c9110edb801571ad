package diagnosis

import (
	"maps"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// pendingCommits are a group's commits that wait in an open transaction. Each is followed
// on its own, because one keeps a consumer from starting while the other members commit on.
type pendingCommits map[snapshot.Partition]pendingCommit

type pendingCommit struct {
	committed           int64 // the offset in effect meanwhile
	firstSeen, lastSeen time.Time
}

// observe takes in one collection, and returns the longest wait that two checks have seen.
func (pending *pendingCommits) observe(group *snapshot.Group, now time.Time) (longest Maybe[time.Duration]) {
	if len(*pending) == 0 {
		if len(group.Pending) == 0 {
			return longest
		}
		*pending = pendingCommits{}
	}
	all := *pending
	// A healthy exactly-once group can be caught with a commit pending again and again, but its commits land.
	maps.DeleteFunc(all, func(p snapshot.Partition, c pendingCommit) bool { return group.Committed(p) != c.committed })
	for _, p := range group.Pending {
		c, followed := all[p]
		if !followed {
			c = pendingCommit{committed: group.Committed(p), firstSeen: now}
		}
		c.lastSeen = now
		all[p] = c
	}
	for p, c := range all {
		if group.PendingWhole && c.lastSeen.Before(now) {
			delete(all, p)
		} else if waited := c.lastSeen.Sub(c.firstSeen); waited > longest.Value {
			longest = known(waited)
		}
	}
	return longest
}
