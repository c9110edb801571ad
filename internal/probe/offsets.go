package probe

import (
	"errors"
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

var errLeaderless = errors.New("a partition has no leader")

// readOffsets is the offset probe. If partitions have moved, it finds them and reads once more.
func (r *round) readOffsets() {
	earlier := maps.Clone(r.problems)
	if r.readEnds(); r.metadata.outdated {
		r.problems = earlier
		r.step(snapshot.CollectMetadata, func() {
			r.refreshMetadata(answering(r.members()))
			r.noteDown(r.members())
		})
		r.readEnds()
	}

	r.snap.Held = make([]*snapshot.Held, len(r.snap.Offsets))
	for i, o := range r.snap.Offsets {
		switch {
		case o.Readable && o.LSO < o.LEO:
			r.snap.Held[i] = &snapshot.Held{}
		case !o.Readable && r.brokers[r.snap.Layout.Placements[i].Leader] == nil && !r.metadata.outdated:
			r.note(nil, errLeaderless)
			r.metadata.outdate()
		}
	}
	for _, i := range r.indexes(r.focus.Partitions) {
		if r.snap.Offsets[i].Readable && r.snap.Held[i] == nil {
			r.snap.Held[i] = &snapshot.Held{}
		}
	}
}

func (r *round) readEnds() {
	layout := r.metadata.layout
	r.snap.Time, r.snap.Layout, r.snap.Offsets = time.Now(), layout, make([]snapshot.Offsets, len(layout.Placements))
	r.metadata.led.each(func(b *broker, share []snapshot.Index) {
		// The far end first: in the other order, any write in between would show as a gap.
		far := logEnd
		if b.noLEO {
			far = highWatermark
		}
		leos := r.listOffsets(b, layout, share, far)
		lsos := r.listOffsets(b, layout, share, lastStable)
		if !b.noLEO && slices.Max(leos) == unread && slices.Max(lsos) != unread {
			b.noLEO = true
			r.locked(r.metadata.outdate) // so that the read is repeated
		}

		var differing []snapshot.Index
		for n, i := range share {
			read := leos[n] != unread && lsos[n] != unread
			r.snap.Offsets[i] = snapshot.Offsets{LSO: lsos[n], HW: lsos[n], LEO: leos[n], Readable: read}
			if read && lsos[n] != leos[n] {
				differing = append(differing, i)
			}
		}
		for n, hw := range r.listOffsets(b, layout, differing, highWatermark) {
			o := &r.snap.Offsets[differing[n]]
			if hw < o.LSO { // Ends only grow under one leader, and this one was read last.
				if o.Readable = false; hw != unread {
					r.note(b, errNonsense)
				}
			}
			o.LEO = max(o.LEO, o.LSO)
			o.HW = min(hw, o.LEO)
		}
	})
}
