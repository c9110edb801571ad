package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// noCommit is the offset of a position that the group has never committed.
const noCommit = -1

// reader is a group on one topic.
type reader struct {
	topicName string
	layout    *snapshot.Layout // that place is of
	place     snapshot.Topic
	topic     *topicMemory // nil while it is not watched

	positions []position // by partition
	readAt    instant
	left      bool
	// reachesEnd: it has committed at the very end of a log, so markers do not leave it behind.
	reachesEnd bool

	consumed    int64
	losses      losses
	uncommitted uncommittedReadEvidence
}

// position is a group's place in one partition.
type position struct {
	offset, before int64 // as committed now and in the last collection, or noCommit
	// markersTo: the offsets from the commit up to here were put down to markers.
	markersTo int64
	// expiredTo: the offsets up to here have been counted as expired.
	expiredTo int64
	// assignedAt is the high watermark when it was first seen assigned with no commit. Wherever it starts, it is due what follows.
	assignedAt Maybe[int64]
	// beyondSince is when the commit was first seen above the end of the log.
	beyondSince Maybe[instant]
}

// locate finds a reader's topic, and starts afresh on one that was created again. It reports whether the topic is watched.
func (d *Diagnoser) locate(r *reader, snap *snapshot.Snapshot) bool {
	if r.layout != snap.Layout {
		if topic := d.topics[r.topicName]; topic != r.topic {
			*r = reader{topicName: r.topicName, topic: topic}
		}
		r.layout = snap.Layout
		r.place, _ = snap.Layout.Topic(r.topicName)
	}
	if r.topic != nil && len(r.topic.logs) != int(r.place.Count) {
		d.followTopicLogs(r.topic, r.place, snap)
		for n := range r.topic.logs {
			d.bindHold(d.consumers.notable[snapshot.Partition{Topic: r.topicName, Number: int32(n)}])
		}
	}
	return r.topic != nil
}

// advance takes in the commits, and reports whether one moved forward.
func (d *Diagnoser) advance(r *reader, commits []snapshot.Commit, offsets []snapshot.Offsets) (moved bool) {
	for len(r.positions) < len(offsets) {
		r.positions = append(r.positions, position{offset: noCommit})
	}
	r.positions, r.readAt, r.topic.consumed, r.uncommitted.aboveLSO = r.positions[:len(offsets)], d.instant(), true, false
	for n := range r.positions {
		p := &r.positions[n]
		p.before, p.offset = p.offset, noCommit
		if len(commits) > 0 && int(commits[0].Partition) == n {
			p.offset, commits = commits[0].Offset, commits[1:]
		}
		switch o := offsets[n]; {
		case p.offset == p.before:
		case p.offset < p.before:
			*p = position{offset: p.offset, before: p.offset, expiredTo: p.expiredTo}
		case p.before != noCommit:
			r.consumed, moved = r.consumed+p.offset-p.before, true
			r.uncommitted.aboveLSO = r.uncommitted.aboveLSO || o.Readable && o.LSO < p.offset && p.offset <= o.HW
		}
	}
	return moved
}

// keepHistory is for a reader that this collection could not read.
func (r *reader) keepHistory() {
	if r.topic == nil {
		return
	}
	r.topic.consumed = true
	for n := range min(len(r.positions), len(r.topic.logs)) {
		r.topic.logs[n].need(r.positions[n].offset)
	}
}
