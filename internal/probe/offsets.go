package probe

import (
	"cmp"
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

	followed := snap.Layout.Indexes(focus.Partitions)
	holds, leaderless := len(followed), false
	for i, o := range snap.Offsets {
		if o.Readable && o.LSO < o.LEO {
			holds++
		}
		leaderless = leaderless || !o.Readable && c.byID[snap.Layout.Placements[i].Leader] == nil
	}
	snap.Held = reuse(&c.spare.heldAt, len(snap.Offsets))
	all := reuse(&c.spare.held, holds)[:0]
	hold := func(i snapshot.Index) {
		if o, before := snap.Offsets[i], c.last.offsets[i]; o.Readable && snap.Held[i] == nil {
			all = append(all, snapshot.Held{Grew: !before.Readable || before.LEO != o.LEO})
			snap.Held[i] = &all[len(all)-1]
		}
	}
	for i, o := range snap.Offsets {
		if o.LSO < o.LEO {
			hold(snapshot.Index(i))
		}
	}
	for _, i := range followed {
		hold(i)
	}
	for _, i := range snap.Layout.Indexes(focus.GrowthUnread) {
		if held := snap.Held[i]; held != nil {
			held.Grew = true
		}
	}
	if leaderless {
		c.metadata.outdate()
		return errors.Join(err, errLeaderless)
	}
	return err
}

// readAllEnds reads the log end of each partition, and the other ends only where they can have changed.
// The log end comes first: in the other order, any write in between would show as a gap.
func (c *cluster) readAllEnds(ctx context.Context, snap *snapshot.Snapshot) error {
	layout := c.metadata.layout
	snap.Time, snap.Layout, snap.Offsets = time.Now(), layout, reuse(&c.spare.offsets, len(layout.Placements))
	c.last.carryTo(layout)
	return c.metadata.led.each(func(b *broker, partitions []snapshot.Index) error {
		var errs errorSet
		read := func(partitions []snapshot.Index, which end) []int64 {
			offsets, err := c.listOffsets(ctx, b, layout, partitions, which)
			errs = append(errs, b.downIfSilent(err))
			return offsets
		}
		far := logEnd
		if b.refusesLEO {
			far = highWatermark
		}
		leos := read(partitions, far)
		var unsettled []snapshot.Index
		for n, i := range partitions {
			snap.Offsets[i] = snapshot.Offsets{LSO: leos[n], HW: leos[n], LEO: leos[n], Readable: leos[n] != unread}
			if before := c.last.offsets[i]; !before.Readable || before.LSO != leos[n] || before.LEO != leos[n] {
				unsettled = append(unsettled, i)
			}
		}

		lsos := read(unsettled, lastStable)
		if !b.refusesLEO && slices.Max(leos) == unread && slices.Max(lsos) != unread {
			b.refusesLEO = true
			c.metadata.outdate() // so that the read is repeated
		}
		var withGap []snapshot.Index
		for n, i := range unsettled {
			o, before := &snap.Offsets[i], c.last.offsets[i]
			o.LSO, o.Readable = min(lsos[n], o.LEO), o.Readable && lsos[n] != unread
			if o.Readable && o.LSO < o.LEO && (!before.Readable || before.HW != o.LEO) {
				withGap = append(withGap, i)
			}
		}

		for n, hw := range read(withGap, highWatermark) {
			o := &snap.Offsets[withGap[n]]
			if hw < o.LSO { // Ends only grow under one leader, and this one was read last.
				if o.Readable = false; hw != unread {
					errs.add(errNonsense)
				}
			}
			o.HW = min(hw, o.LEO)
		}
		return errs.join()
	})
}

// lastOffsets are those of the collection before. Under one leader epoch, an end that had reached the log end stays there until that moves.
type lastOffsets struct {
	layout  *snapshot.Layout
	offsets []snapshot.Offsets
}

// carryTo keeps the offsets of the partitions that are the same, under the same leader, in a new layout.
func (l *lastOffsets) carryTo(layout *snapshot.Layout) {
	if l.layout == layout {
		return
	}
	former, carried := cmp.Or(l.layout, &snapshot.Layout{}), make([]snapshot.Offsets, len(layout.Placements))
	for _, topic := range layout.Topics {
		old, _ := former.Topic(topic.Name)
		for n := range snapshot.Index(min(old.Count, topic.Count)) {
			if was, is := former.Placements[old.First+n], layout.Placements[topic.First+n]; old.ID == topic.ID && was.Leader == is.Leader && was.Epoch == is.Epoch {
				carried[topic.First+n] = l.offsets[old.First+n]
			}
		}
	}
	l.layout, l.offsets = layout, carried
}
