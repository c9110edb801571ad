package probe

import (
	"context"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// findStuckWatermarks tells records that are being replicated from records that wait for a replica.
func (c *cluster) findStuckWatermarks(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	var behind []snapshot.Index
	for i := range snap.Holds {
		if o := snap.Offsets[i]; o.HW < o.LEO {
			behind = append(behind, i)
		}
	}
	return c.byLeader(snap.Layout, behind).each(func(b *broker, partitions []snapshot.Index) error {
		stuck, _, err := lasting(ctx, partitions, func(partitions []snapshot.Index) (still []snapshot.Index, err error) {
			hws, err := c.listOffsets(ctx, b, snap.Layout, partitions, highWatermark)
			for n, i := range partitions {
				if hws[n] != unread && hws[n] <= snap.Offsets[i].HW {
					still = append(still, i)
				}
			}
			return still, err
		})
		for _, i := range stuck {
			snap.Held[i].HWStuck = true
		}
		return err
	})
}

// readFollowers asks the followers of stalled partitions how far they have got.
func (c *cluster) readFollowers(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	followed := partitionsByBroker{}
	for _, i := range slices.Sorted(slices.Values(snap.Layout.Indexes(focus.Stalled))) {
		held, placement := snap.Held[i], snap.Layout.Placements[i]
		if held == nil || !held.HWStuck {
			continue
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(placement.Replicas))) {
			switch b := c.byID[id]; {
			case id == placement.Leader:
			case b == nil:
				held.Followers = append(held.Followers, snapshot.Follower{Broker: id})
			default:
				followed[b] = append(followed[b], i)
			}
		}
	}
	followers := followed.brokers()
	leos, err := fromEach(followers, func(b *broker) ([]int64, error) { return c.listOffsets(ctx, b, snap.Layout, followed[b], logEnd) })
	for f, b := range followers {
		for n, i := range followed[b] {
			snap.Held[i].Followers = append(snap.Held[i].Followers, snapshot.Follower{Broker: b.id, LEO: leos[f][n], Read: leos[f][n] != unread})
		}
	}
	return err
}
