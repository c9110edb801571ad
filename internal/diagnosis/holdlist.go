package diagnosis

import (
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// holdList has every hold of one collection. Thousands can be routine, and few of those are
// shown, so they live in memory that the next collection uses again.
type holdList struct {
	all []*Hold
	// routine grows by blocks, because all points into it.
	routine  []*[holdsPerBlock]Hold
	used     int // of routine
	claims   []claim
	followed []snapshot.FollowedHold // of the focus
	listAt   []int32                 // of the coverers
}

const holdsPerBlock = 32

func (l *holdList) reset() {
	if cap(l.all) > 4*len(l.all) { // It has shrunk.
		*l = holdList{}
	}
	clear(l.all)
	l.all, l.routine, l.used = l.all[:0], slices.Delete(l.routine, min(l.used/holdsPerBlock+1, len(l.routine)), len(l.routine)), 0
}

func (l *holdList) add(hold *Hold) (added *Hold) {
	if hold.Notable || hold.Late {
		added = new(Hold)
	} else {
		if l.used == len(l.routine)*holdsPerBlock {
			l.routine = append(l.routine, new([holdsPerBlock]Hold))
		}
		added = &l.routine[l.used/holdsPerBlock][l.used%holdsPerBlock]
		l.used++
	}
	*added = *hold
	l.all = append(l.all, added)
	return added
}

// publish returns nothing that will be used again.
func (l *holdList) publish() (holds []*Hold, routine []RoutineHolds) {
	for _, hold := range l.all {
		switch last := len(routine) - 1; {
		case hold.Notable || hold.Late:
			holds = append(holds, hold)
		case hold.Detail != OverLimit || hold.Stalled.Known:
			holds = append(holds, new(*hold))
		case last >= 0 && routine[last].Like.Topic == hold.Topic && routine[last].Like.Usual == hold.Usual && routine[last].Like.Offsets.Readable == hold.Offsets.Readable:
			routine[last].Count++
		default:
			routine = append(routine, RoutineHolds{new(*hold), 1})
		}
	}
	return holds, routine
}
