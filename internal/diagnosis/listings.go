package diagnosis

import (
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// listings has the last whole listing of each partition of the state log.
// Where the state log is not known, it has one entry, for a listing by all brokers.
type listings []listing

type listing struct {
	began time.Time // zero if there was none
	epoch int32     // of the partition's leader then
}

const noEpoch = -1

// of is the last listing that would have shown an id.
func (l listings) of(id string) listing {
	if len(l) == 0 {
		return listing{epoch: noEpoch}
	}
	return l[snapshot.HomePartition(id, len(l))]
}

// wholeAt reports whether the listing that began then covered every partition.
func (l listings) wholeAt(began time.Time) bool {
	return !slices.ContainsFunc(l, func(one listing) bool { return !one.began.Equal(began) })
}

func (l listings) update(snap *snapshot.Snapshot) listings {
	view := snap.Coordinators
	if size := max(len(view.StateLog), 1); size != len(l) { // The state log was created, or hidden.
		oldest := listing{epoch: noEpoch}
		if len(l) > 0 {
			oldest.began = slices.MinFunc(l, func(a, b listing) int { return a.began.Compare(b.began) }).began
		}
		l = slices.Repeat(listings{oldest}, size)
	}
	if len(view.StateLog) == 0 && len(view.Listed) == len(snap.Brokers) {
		l[0].began = view.From
	}
	for n, placement := range view.StateLog {
		if slices.Contains(view.Listed, placement.Leader) {
			l[n] = listing{view.From, placement.Epoch}
		}
	}
	return l
}
