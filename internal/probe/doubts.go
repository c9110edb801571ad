package probe

import "kafka_txn_exporter/internal/snapshot"

// holdDoubts are the holds that differ from what the diagnosis expects. The others need no closer look.
type holdDoubts struct {
	// unexplained have no open transaction that can be their blocker. Mostly it has ended since the offsets were read.
	unexplained []snapshot.Index
	// suspected were notable, and are not accounted for: they had no owner, or their LSO moved while the owner stayed open.
	suspected []snapshot.Index
	// unnamed have an owner, but a hang may lie beneath it.
	unnamed []snapshot.Index
	// replicating have nothing withheld below the high watermark.
	replicating []snapshot.Index
	// moved were notable, and have another LSO now.
	moved []snapshot.Index
}

// cover is what the last collection and the open transactions say of one partition.
type cover struct {
	followed           int32 // its place in Focus.Holds, counted from 1
	any, older, owners bool  // some lists it; one that was open in the last collection does; the owner does
}

func (c *cluster) findDoubts(snap *snapshot.Snapshot, focus snapshot.Focus) (doubts holdDoubts) {
	covers, last := c.coversOf(snap, focus), c.last.offsets
	for i := range snap.Holds {
		o, before, cover := snap.Offsets[i], last[i], covers[i]
		hold := snapshot.FollowedHold{LSO: unread}
		if cover.followed > 0 {
			hold = focus.Holds[cover.followed-1]
		}
		stayed := hold.LSO == o.LSO
		if hold.Notable && !stayed {
			doubts.moved = append(doubts.moved, i)
		}
		// A record that was there in the last collection belongs to a transaction that was open then.
		explained := stayed && cover.owners || !stayed && (cover.older || cover.any && (!before.Readable || o.LSO >= before.LEO))
		switch {
		case hold.Notable && hold.Named && (hold.Owner == "" || cover.owners && !stayed):
			doubts.suspected = append(doubts.suspected, i)
		case o.LSO == o.LEO:
		case o.LSO == o.HW:
			doubts.replicating = append(doubts.replicating, i)
		case !explained:
			doubts.unexplained = append(doubts.unexplained, i)
		case !before.Readable, stayed && hold.NameIt:
			doubts.unnamed = append(doubts.unnamed, i)
		}
	}
	return doubts
}

func (c *cluster) coversOf(snap *snapshot.Snapshot, focus snapshot.Focus) []cover {
	covers := reuse(&c.spare.covers, len(snap.Held))
	var topic snapshot.Topic
	for n := range focus.Holds {
		hold := &focus.Holds[n]
		if hold.Topic != topic.Name {
			topic, _ = snap.Layout.Topic(hold.Topic)
		}
		if i, watched := topic.Index(hold.Number); watched {
			covers[i].followed = int32(n + 1)
		}
	}
	for _, txn := range snap.Coordinators.Transactions {
		if !txn.State.Open() {
			continue
		}
		older := focus.Transactions[txn.ID].Start.Equal(txn.Start)
		for _, i := range txn.Indexes {
			by := &covers[i]
			by.any, by.older, by.owners = true, by.older || older, by.owners || older && by.followed > 0 && focus.Holds[by.followed-1].Owner == txn.ID
		}
	}
	return covers
}
