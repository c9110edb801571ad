package diagnosis

import (
	"cmp"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// noCommit is the offset of a position that the group has never committed.
const noCommit = -1

// reader is a group on one topic.
type reader struct {
	topicName string
	layout    *snapshot.Layout // that place is of
	place     snapshot.Topic
	topic     *topicMemory // nil while it is not watched

	positions  []position // by ascending partition
	wholeTopic bool       // it has a position on every partition, with a commit or not
	readAt     instant
	left       bool
	// orphaned: the members that alone read it have gone. They may have died, or have been removed on purpose.
	orphaned bool
	// reachesEnd: it has committed at the very end of a log, so markers do not leave it behind.
	reachesEnd bool

	consumed    int64
	losses      losses
	uncommitted uncommittedReadEvidence
}

// position is a group's place in one partition.
type position struct {
	offset int64 // as committed, or noCommit
	// markersTo: the offsets from the commit up to here were put down to markers.
	markersTo int64
	trouble   *positionTrouble // nil for most
	number    int32
	moved     bool // forward, in this collection
}

// positionTrouble is what is remembered of a position that is not simply a commit within the log.
type positionTrouble struct {
	// expiredTo: the offsets up to here have been counted as expired.
	expiredTo int64
	// heldAt is the commit in the last collection, while it waits behind a notable hold.
	heldAt Maybe[int64]
	// assignedAt is the high watermark when it was first seen assigned with no commit. Wherever it starts, it is due what follows.
	assignedAt Maybe[int64]
	// movedAt is when it last moved forward with transactions of unseen outcome still ahead.
	movedAt Maybe[instant]
	// beyondSince is when the commit was first seen above the end of the log.
	beyondSince Maybe[instant]
}

func (p *position) troubled() *positionTrouble {
	if p.trouble == nil {
		p.trouble = &positionTrouble{}
	}
	return p.trouble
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
func (d *Diagnoser) advance(r *reader, commits []snapshot.Commit, offsets []snapshot.Offsets, subscribed bool) (moved bool) {
	for len(commits) > 0 && int(commits[len(commits)-1].Partition) >= len(offsets) { // newer than the metadata
		commits = commits[:len(commits)-1]
	}
	// With no assignment to go by, a group with commits on few partitions is taken to have been given just those.
	r.wholeTopic = r.wholeTopic || subscribed || 2*len(commits) >= len(offsets)
	if r.wholeTopic && len(r.positions) != len(offsets) ||
		!r.wholeTopic && !slices.EqualFunc(r.positions, commits, func(p position, c snapshot.Commit) bool { return p.number == c.Partition }) {
		r.reposition(commits, len(offsets))
	}
	r.readAt, r.topic.consumed, r.uncommitted.aboveLSO = d.instant(), true, false
	for n := range r.positions {
		p := &r.positions[n]
		before := p.offset
		if p.offset, p.moved = noCommit, false; len(commits) > 0 && commits[0].Partition == p.number {
			p.offset, commits = commits[0].Offset, commits[1:]
		}
		if p.offset < before {
			p.markersTo = 0
		} else if p.offset > before && before != noCommit {
			o := &offsets[p.number]
			r.consumed, p.moved, moved = r.consumed+p.offset-before, true, true
			r.uncommitted.aboveLSO = r.uncommitted.aboveLSO || o.Readable && o.LSO < p.offset && p.offset <= o.HW
		}
	}
	return moved
}

// reposition gives the reader a position on each of its partitions, and keeps those that it had.
func (r *reader) reposition(commits []snapshot.Commit, partitions int) {
	former := r.positions
	if !r.wholeTopic {
		partitions = len(commits)
	}
	r.positions = make([]position, partitions)
	for n := range r.positions {
		number := int32(n)
		if !r.wholeTopic {
			number = commits[n].Partition
		}
		r.positions[n] = position{offset: noCommit, number: number}
		if at, found := slices.BinarySearchFunc(former, number, func(p position, number int32) int { return cmp.Compare(p.number, number) }); found {
			r.positions[n] = former[at]
		}
	}
}

// keepHistory is for a reader that this collection could not read.
func (r *reader) keepHistory() {
	if r.topic == nil {
		return
	}
	r.topic.consumed = true
	for _, p := range r.positions {
		if int(p.number) < len(r.topic.logs) {
			r.topic.logs[p.number].need(p.offset)
		}
	}
}
