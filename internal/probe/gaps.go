package probe

import (
	"context"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// recheckGaps reads the LSO again where no transaction explains it. Even a lone broker appends a record
// a moment before it moves the high watermark, and a transaction can end before it is listed.
func (c *cluster) recheckGaps(ctx context.Context, snap *snapshot.Snapshot, doubts holdDoubts) error {
	passing := slices.DeleteFunc(slices.Clone(doubts.replicating), func(i snapshot.Index) bool { return snap.Held[i].HWStuck })
	return c.readEnd(ctx, snap.Layout, append(passing, doubts.unexplained...), lastStable, func(i snapshot.Index, lso int64) {
		o := &snap.Offsets[i]
		snap.Held[i].Released = o.LSO < o.HW && lso > o.LSO
		if lso >= o.LEO {
			o.LSO, o.HW = o.LEO, o.LEO
		}
	})
}

// detectLSOMovedByRetention tells an LSO that retention pushes along from one that moves because a transaction ended.
func (c *cluster) detectLSOMovedByRetention(ctx context.Context, snap *snapshot.Snapshot, doubts holdDoubts) error {
	moved := slices.DeleteFunc(slices.Clone(doubts.moved), func(i snapshot.Index) bool {
		return snap.Held[i].Reading == snapshot.Read || snap.Offsets[i].LSO == snap.Offsets[i].HW
	})
	return c.readEnd(ctx, snap.Layout, moved, logStart, func(i snapshot.Index, start int64) {
		snap.Held[i].AtLogStart = snap.Offsets[i].LSO <= start
	})
}
