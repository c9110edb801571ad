package probe

import (
	"context"

	"kafka_txn_exporter/internal/snapshot"
)

// recheckGapsWithoutBlocker reads the LSO again where no producer is known to hold it. Even a lone broker
// appends a record a moment before it moves the high watermark, and such a gap is gone by now.
func (c *cluster) recheckGapsWithoutBlocker(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	var gaps []snapshot.Index
	for i, held := range snap.Holds {
		o := snap.Offsets[i]
		if _, named := held.Blocker(o.LSO); !named && o.LSO < o.LEO && (!held.HWStuck || heldByUnreadProducer(snap, i)) {
			gaps = append(gaps, i)
		}
	}
	return c.readEnd(ctx, snap.Layout, gaps, lastStable, func(i snapshot.Index, lso int64) {
		o := &snap.Offsets[i]
		snap.Held[i].Released = heldByUnreadProducer(snap, i) && lso > o.LSO
		if lso >= o.LEO {
			o.LSO, o.HW = o.LEO, o.LEO
		}
	})
}

// detectLSOMovedByRetention tells an LSO that retention pushes along from one that moves because a transaction ended.
func (c *cluster) detectLSOMovedByRetention(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	var followed []snapshot.Index
	for _, i := range indexes(snap.Layout, focus.Partitions) {
		if snap.Held[i] != nil && heldByUnreadProducer(snap, i) {
			followed = append(followed, i)
		}
	}
	return c.readEnd(ctx, snap.Layout, followed, logStart, func(i snapshot.Index, start int64) {
		snap.Held[i].AtLogStart = snap.Offsets[i].LSO <= start
	})
}

func heldByUnreadProducer(snap *snapshot.Snapshot, i snapshot.Index) bool {
	return !snap.Held[i].ProducersRead && snap.Offsets[i].LSO < snap.Offsets[i].HW
}
