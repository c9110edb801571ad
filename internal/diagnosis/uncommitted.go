package diagnosis

import (
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// A read_committed consumer cannot commit above the LSO, but an offset reset can, so one
// sighting is no evidence. Only a group with no members can be reset, so such a group needs more.
const (
	sightingsWithMembers = 3
	sightingsWithout     = 6
	sightingWindow       = 15 * time.Minute
)

// A group's commits are watched until it is flagged, or until a round of watches has seen nothing.
const (
	firstWatchAfter = 30 * time.Second
	watchesPerRound = 5
	roundEvery      = 12 * time.Hour
	groupsPerWatch  = 10
	// partitionsPerWatch are those of one topic on which the group has just committed.
	partitionsPerWatch = 8
)

// uncommittedReadEvidence shows that a group reads uncommitted records of a topic.
type uncommittedReadEvidence struct {
	aboveLSO         bool        // in this collection, a commit moved forward into what a transaction withholds
	withMembers, all []time.Time // the latest sightings
	flaggedAt        time.Time

	watchAt time.Time // when it may next be watched
	watches int       // in this round
}

// dirtySuspect is a live group that is reading a transactional topic.
type dirtySuspect struct {
	group  string
	reader *reader
}

func (e *uncommittedReadEvidence) sight(hasMembers bool, now time.Time) {
	enough := func(sightings *[]time.Time, needed int) bool {
		*sightings = appendRecent(*sightings, now, needed)
		return len(*sightings) == needed && now.Sub((*sightings)[0]) <= sightingWindow
	}
	if e.watches, e.watchAt = 0, earlier(e.watchAt, now); enough(&e.all, sightingsWithout) || hasMembers && enough(&e.withMembers, sightingsWithMembers) {
		e.flaggedAt = now
	}
}

// noteCommitsAboveLSO takes in what a watch has seen. Only groups with members are watched.
func (d *Diagnoser) noteCommitsAboveLSO(seen []snapshot.CommitWatch) {
	for _, one := range seen {
		if group := d.groups[one.Group]; group != nil {
			if r := readerOf(group.readers, one.Topic); r != nil {
				r.uncommitted.sight(true, d.now)
			}
		}
	}
}

// readsUncommitted takes in one collection, and reports whether the group is flagged.
func (d *Diagnoser) readsUncommitted(r *reader, group *snapshot.Group, moved bool) bool {
	e := &r.uncommitted
	switch {
	case group.Share: // Its place is read after the LSO, and so is no evidence. Its setting is.
		if moved && r.topic.transactional && group.Isolation == snapshot.ReadUncommitted {
			e.flaggedAt = d.now
		} else if group.Isolation == snapshot.ReadCommitted {
			e.flaggedAt = time.Time{}
		}
	case e.aboveLSO:
		e.sight(group.HasMembers, d.now)
	case moved && group.HasMembers && r.topic.transactional && d.now.Sub(e.flaggedAt) > findingLife/3:
		if e.watchAt.IsZero() {
			e.watchAt = d.now.Add(firstWatchAfter)
		}
		// One that is nearly due joins another's watch.
		if e.watchAt.Sub(d.now) < firstWatchAfter {
			d.consumers.suspects = append(d.consumers.suspects, dirtySuspect{group.Name, r})
		}
	}
	return !e.flaggedAt.IsZero() && d.now.Sub(e.flaggedAt) < findingLife
}

func (d *Diagnoser) chooseCommitWatches() {
	suspects := d.consumers.suspects
	d.consumers.suspects = nil
	if len(suspects) == 0 || d.now.Sub(d.consumers.watchedAt) <= snapshot.CommitWatchLength+d.report.Interval {
		return
	}
	due := func(s dirtySuspect) time.Time {
		return s.reader.uncommitted.watchAt
	}
	slices.SortFunc(suspects, func(a, b dirtySuspect) int { return due(a).Compare(due(b)) })
	if due(suspects[0]).After(d.now) {
		return
	}
	d.consumers.watchedAt = d.now
	for _, s := range suspects[:min(len(suspects), groupsPerWatch)] {
		watch, e := snapshot.CommitWatch{Group: s.group, Topic: s.reader.topicName}, &s.reader.uncommitted
		for _, p := range s.reader.positions {
			if p.moved && len(watch.Partitions) < partitionsPerWatch {
				watch.Partitions = append(watch.Partitions, p.number)
			}
		}
		// It keeps its place in the queue for the whole round, because the sightings must be close in time.
		if e.watches++; e.watches == watchesPerRound {
			e.watches, e.watchAt = 0, d.now.Add(roundEvery)
		}
		d.consumers.focus.CommitWatches = append(d.consumers.focus.CommitWatches, watch)
	}
}
