package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

var errLeaderless = errors.New("a partition has no leader")

// readOffsets reads the ends of every partition. If partitions have moved, it finds them and reads once more.
func (c *cluster) readOffsets(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	err := c.readAllEnds(ctx, snap)
	if c.metadata.outdated.Load() {
		err = errors.Join(c.refreshIfDue(ctx, answering(c.members), focus), c.readAllEnds(ctx, snap))
	}

	snap.Held = make([]*snapshot.Held, len(snap.Offsets))
	leaderless := false
	for i, o := range snap.Offsets {
		if o.Readable && o.LSO < o.LEO {
			snap.Held[i] = &snapshot.Held{}
		}
		leaderless = leaderless || !o.Readable && c.byID[snap.Layout.Placements[i].Leader] == nil
	}
	for _, i := range indexes(snap.Layout, focus.Partitions) {
		if snap.Offsets[i].Readable && snap.Held[i] == nil {
			snap.Held[i] = &snapshot.Held{}
		}
	}
	if leaderless {
		c.metadata.outdate()
		return errors.Join(err, errLeaderless)
	}
	return err
}

func (c *cluster) readAllEnds(ctx context.Context, snap *snapshot.Snapshot) error {
	layout := c.metadata.layout
	snap.Time, snap.Layout, snap.Offsets = time.Now(), layout, make([]snapshot.Offsets, len(layout.Placements))
	return c.metadata.led.each(func(b *broker, partitions []snapshot.Index) error {
		var errs errorSet
		read := func(partitions []snapshot.Index, which end) []int64 {
			offsets, err := c.listOffsets(ctx, b, layout, partitions, which)
			errs = append(errs, b.downIfSilent(err))
			return offsets
		}
		// The far end first: in the other order, any write in between would show as a gap.
		far := logEnd
		if b.refusesLEO {
			far = highWatermark
		}
		leos, lsos := read(partitions, far), read(partitions, lastStable)
		if !b.refusesLEO && slices.Max(leos) == unread && slices.Max(lsos) != unread {
			b.refusesLEO = true
			c.metadata.outdate() // so that the read is repeated
		}

		var differing []snapshot.Index
		for n, i := range partitions {
			readable := leos[n] != unread && lsos[n] != unread
			snap.Offsets[i] = snapshot.Offsets{LSO: lsos[n], HW: lsos[n], LEO: leos[n], Readable: readable}
			if readable && lsos[n] != leos[n] {
				differing = append(differing, i)
			}
		}
		for n, hw := range read(differing, highWatermark) {
			o := &snap.Offsets[differing[n]]
			if hw < o.LSO { // Ends only grow under one leader, and this one was read last.
				if o.Readable = false; hw != unread {
					errs.add(errNonsense)
				}
			}
			o.LEO = max(o.LEO, o.LSO)
			o.HW = min(hw, o.LEO)
		}
		return errs.join()
	})
}
