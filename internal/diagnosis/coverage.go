package diagnosis

import (
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// Coverage is what one collection could and could not see.
type Coverage struct {
	// Reached is false until a broker has sent metadata. Nothing is known of topics before then.
	Reached   bool
	Up        bool // some broker answered
	ClusterID string
	Scope     string
	Brokers   []snapshot.Broker

	Durations map[snapshot.Collector]time.Duration // has every enabled collector
	Problems  []snapshot.Problem
	Grounds   []GroundStatus
	Traffic   []snapshot.Traffic

	Topics, Partitions int
	Unreadable         int
	// UnreadableNamed are the first of them, up to the detail limit.
	UnreadableNamed []snapshot.Partition

	// Listed: some coordinator listed its transactions.
	Listed       bool
	ListingPause time.Duration
}

func (d *Diagnoser) coverage(snap *snapshot.Snapshot) Coverage {
	c := Coverage{
		Reached: snap.Layout != nil, Up: snap.Up(), ClusterID: snap.ClusterID, Scope: snap.ClusterID + " " + d.Filters, Brokers: snap.Brokers,
		Durations: snap.Durations, Problems: snap.Problems, Traffic: snap.Traffic, Partitions: len(snap.Offsets),
		Listed: len(snap.Coordinators.Listed) > 0, ListingPause: snap.Coordinators.ListingPause,
	}
	if !c.Reached {
		return c
	}
	c.Topics = len(snap.Layout.Topics)
	if c.Up {
		var problems []snapshot.Problem
		c.Grounds, problems = grounds(snap)
		c.Problems = slices.Concat(c.Problems, problems)
	}
	for i, offsets := range snap.Offsets {
		if !offsets.Readable {
			if c.Unreadable++; c.Unreadable <= d.DetailLimit {
				c.UnreadableNamed = append(c.UnreadableNamed, snap.Layout.Partition(snapshot.Index(i)))
			}
		}
	}
	return c
}
