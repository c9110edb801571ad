package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// holdList has every hold of one collection. Thousands can be routine, and few of those are
// shown, so they live in memory that the next collection uses again.
type holdList struct {
	all      []*Hold
	routine  []Hold
	claims   []claim
	followed []snapshot.FollowedHold // of the focus
	listAt   []int32                 // of the coverers
}

func (l *holdList) reset() {
	if cap(l.all) > 4*len(l.all) || cap(l.routine) > 4*len(l.routine) { // It has shrunk.
		*l = holdList{}
	}
	clear(l.all)
	l.all, l.routine = l.all[:0], l.routine[:0]
}

func (l *holdList) add(hold Hold) (added *Hold) {
	if hold.Notable || hold.Late {
		added = new(Hold)
		*added = hold
	} else {
		l.routine = append(l.routine, hold)
		added = &l.routine[len(l.routine)-1]
	}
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
