package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// readBlockers reads the producers of those held partitions that the offsets and the coordinators leave in doubt.
func (r *producerReader) readBlockers(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus, doubts holdDoubts) error {
	wants := wanting(needName, doubts.unnamed)
	for _, i := range slices.Concat(doubts.unexplained, doubts.suspected) {
		if !snap.Held[i].Released {
			wants = append(wants, want{i, needCause})
		}
	}
	wants, checked := appendWriteChecks(wants, snap, focus, len(r.cluster.members))
	err := r.readHeld(ctx, snap, wants)
	err = errors.Join(err, r.readHeld(ctx, snap, remainingWriteChecks(snap, focus, checked)))

	var topic snapshot.Topic
	hidden := false
	for i, held := range snap.Holds {
		if _, same := topic.Index(int32(i - topic.First)); !same {
			topic = snap.Layout.TopicAt(i)
			hidden = r.tables[topic.Name] != nil && r.tables[topic.Name].refused
		}
		switch o := snap.Offsets[i]; {
		case held.Reading == snapshot.Read:
			if _, found := held.Blocker(o.LSO); !found && o.LSO < o.HW && !held.HWStuck {
				held.Released = true
			}
		case hidden:
			held.Reading, err = snapshot.Hidden, joinOnce(err, kerr.TopicAuthorizationFailed)
		case held.Reading == snapshot.ReadFailed && !r.serves(snap.Layout.Placements[i].Leader):
			held.Reading = snapshot.Hidden
		}
	}
	return err
}

func joinOnce(errs, err error) error {
	if errors.Is(errs, err) {
		return errs
	}
	return errors.Join(errs, err)
}

func (r *producerReader) serves(leader int32) bool {
	_, served := r.cluster.byID[leader].Version(kmsg.DescribeProducers.Int16())
	return served
}

// readHeld leaves out what has no gap by now, or has been read.
func (r *producerReader) readHeld(ctx context.Context, snap *snapshot.Snapshot, wants []want) error {
	wants = slices.DeleteFunc(wants, func(w want) bool { return snap.Held[w.index] == nil || snap.Held[w.index].Reading == snapshot.Read })
	for _, w := range wants {
		if w.need != needBaseline {
			snap.Held[w.index].Reading = snapshot.ReadFailed
		}
	}
	read, err := r.describe(ctx, snap, wants)
	for _, w := range read.putOff {
		if snap.Held[w.index].Reading = snapshot.NotAsked; w.need <= needSilence {
			snap.Held[w.index].Reading = snapshot.PutOff
		}
	}
	for _, p := range read.described {
		snap.Held[p.index].Producers, snap.Held[p.index].Reading = p.kept, snapshot.Read
	}
	return err
}
