package probe

import (
	"errors"
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Healthy replication catches up within milliseconds. A high watermark that has
// not moved by the last of these further looks is stuck.
var watermarkPauses = []time.Duration{0, 20 * time.Millisecond, 60 * time.Millisecond, 170 * time.Millisecond}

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

	r.snap.Held = map[snapshot.Index]*snapshot.Held{}
	for i, o := range r.snap.Offsets {
		switch {
		case o.Readable && o.LSO < o.LEO:
			r.snap.Held[snapshot.Index(i)] = &snapshot.Held{}
		case !o.Readable && r.brokers[r.snap.Layout.Placements[i].Leader] == nil && !r.metadata.outdated:
			r.note(nil, errLeaderless)
			r.metadata.outdate()
		}
	}
	for _, i := range r.indexes(r.focus.Partitions) {
		if r.snap.Offsets[i].Readable {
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

// findStuckWatermarks tells records that are being replicated from records that wait for a replica.
func (r *round) findStuckWatermarks() {
	var behind []snapshot.Index
	for i := range r.snap.Held {
		if o := r.snap.Offsets[i]; o.HW < o.LEO {
			behind = append(behind, i)
		}
	}
	r.byLeader(r.snap.Layout, behind).each(func(b *broker, share []snapshot.Index) {
		for _, pause := range watermarkPauses {
			if len(share) == 0 || pause > r.remaining()/4 {
				return
			}
			time.Sleep(pause)
			var still []snapshot.Index
			for n, hw := range r.listOffsets(b, r.snap.Layout, share, highWatermark) {
				if hw != unread && hw <= r.snap.Offsets[share[n]].HW {
					still = append(still, share[n])
				}
			}
			share = still
		}
		for _, i := range share {
			r.snap.Held[i].HWStuck = true
		}
	})
}

// closePassingGaps drops the gaps that had no open transaction and are gone on a second look.
// Even a lone broker appends a record a moment before it moves the high watermark.
func (r *round) closePassingGaps() {
	var passing []snapshot.Index
	for i, held := range r.snap.Held {
		o := r.snap.Offsets[i]
		if _, blocked := held.Blocker(o.LSO); o.LSO < o.LEO && !blocked && !held.HWStuck {
			passing = append(passing, i)
		}
	}
	r.rereadLSO(passing, func(i snapshot.Index, lso int64) {
		if o := &r.snap.Offsets[i]; lso >= o.LEO {
			o.LSO, o.HW = o.LEO, o.LEO
		}
	})
}

// readFollowers asks the followers of stalled partitions how far they have got.
func (r *round) readFollowers() {
	stalled := r.indexes(r.focus.Stalled)
	slices.Sort(stalled)
	followed := shares{}
	for _, i := range stalled {
		held, placement := r.snap.Held[i], r.snap.Layout.Placements[i]
		if held == nil || !held.HWStuck {
			continue
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(placement.Replicas))) {
			switch b := r.brokers[id]; {
			case id == placement.Leader:
			case b == nil:
				held.Followers = append(held.Followers, snapshot.Follower{Broker: id})
			default:
				followed[b] = append(followed[b], i)
			}
		}
	}
	followed.each(func(b *broker, share []snapshot.Index) {
		leos := r.listOffsets(b, r.snap.Layout, share, logEnd)
		r.mu.Lock()
		defer r.mu.Unlock()
		for n, i := range share {
			held := r.snap.Held[i]
			held.Followers = append(held.Followers, snapshot.Follower{Broker: b.id, LEO: leos[n], Read: leos[n] != unread})
		}
	})
}
