package probe

import (
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// findStuckWatermarks tells records that are being replicated from records that wait for a replica.
func (r *round) findStuckWatermarks() {
	var behind []snapshot.Index
	for i := range r.snap.Holds {
		if o := r.snap.Offsets[i]; o.HW < o.LEO {
			behind = append(behind, i)
		}
	}
	r.byLeader(r.snap.Layout, behind).each(func(b *broker, share []snapshot.Index) {
		stuck, _ := lasting(r, share, func(share []snapshot.Index) (still []snapshot.Index) {
			for n, hw := range r.listOffsets(b, r.snap.Layout, share, highWatermark) {
				if hw != unread && hw <= r.snap.Offsets[share[n]].HW {
					still = append(still, share[n])
				}
			}
			return still
		})
		for _, i := range stuck {
			r.snap.Held[i].HWStuck = true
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
		r.locked(func() {
			for n, i := range share {
				held := r.snap.Held[i]
				held.Followers = append(held.Followers, snapshot.Follower{Broker: b.id, LEO: leos[n], Read: leos[n] != unread})
			}
		})
	})
}
