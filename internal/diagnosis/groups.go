package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// groupMemory lasts for as long as a coordinator lists the group.
type groupMemory struct {
	listedAt time.Time
	pending  pendingCommits
	readers  map[string]*reader
}

// reader is a group on one topic.
type reader struct {
	topic       *topicMemory
	readAt      time.Time
	positions   []position // one per commit
	consumed    int64
	uncommitted uncommittedReadEvidence
}

// position is a group's place in one partition.
type position struct {
	snapshot.Commit
	// markersTo: the offsets from the commit up to here were put down to markers.
	markersTo int64
	hw        int64 // as last read
}

// unread is the first offset that may hold a record for the group.
func (p *position) unread() int64 { return max(p.Offset, p.markersTo) }

func (d *Diagnoser) reportGroups(snap *snapshot.Snapshot) {
	d.maybeTransactional = nil
	waiting := make(map[snapshot.Partition]*Hold, len(d.report.Holds))
	for _, hold := range d.report.Holds {
		if hold.Notable {
			waiting[hold.Partition] = hold
		}
	}
	d.recordTimelines(snap)

	for g := range snap.Groups {
		group := &snap.Groups[g]
		memory := d.groups[group.Name]
		if memory == nil {
			memory = &groupMemory{pending: pendingCommits{}, readers: map[string]*reader{}}
			d.groups[group.Name] = memory
		}
		if memory.listedAt = d.now; !group.Read {
			continue
		}
		report := d.followGroup(snap, group, memory)
		d.report.Groups = append(d.report.Groups, report)
		if len(waiting) > 0 {
			noteWaiting(snap, group, report, waiting)
		}
	}
	slices.SortFunc(d.report.Groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) }) // once, and not again for each metric
	for _, hold := range waiting {
		slices.Sort(hold.WaitingGroups)
	}

	// One listing can miss a coordinator in mid-move, so a group is forgotten a little later.
	maps.DeleteFunc(d.groups, func(_ string, group *groupMemory) bool {
		absent := d.now.Sub(group.listedAt)
		return snap.GroupsWhole && absent > 3*d.report.Interval || absent > findingLife
	})
	d.keepTimelines()
}

func (d *Diagnoser) groupFocus() snapshot.GroupFocus {
	focus := snapshot.GroupFocus{MaybeTransactional: d.maybeTransactional}
	for _, group := range d.report.Groups {
		if group.Unstable.Known {
			focus.Unstable = append(focus.Unstable, group.Name)
		}
	}
	return focus
}

func (d *Diagnoser) followGroup(snap *snapshot.Snapshot, group *snapshot.Group, memory *groupMemory) Group {
	report := Group{Name: group.Name, Topics: make([]GroupTopic, 0, len(group.Topics))}
	for _, committed := range group.Topics {
		topic, watched := snap.Layout.Topic(committed.Topic)
		if !watched {
			continue
		}
		r := memory.readers[topic.Name]
		if r == nil || r.topic != d.topics[topic.Name] {
			r = &reader{topic: d.topics[topic.Name]}
			memory.readers[topic.Name] = r
		}
		offsets := snapshot.Slice(snap.Offsets, topic)
		aboveLSO := r.advance(committed.Commits, offsets)
		r.readAt = d.now
		report.Topics = append(report.Topics, GroupTopic{
			Topic: topic.Name, Consumed: Maybe[int64]{r.consumed, d.Throughput}, Lag: d.lag(r, topic.Name, offsets),
			ReadsUncommitted: d.DirtyReaders && r.uncommitted.observe(aboveLSO, group.HasMembers, d.now),
		})
	}
	if len(memory.readers) > len(report.Topics) {
		maps.DeleteFunc(memory.readers, func(_ string, r *reader) bool { return !r.readAt.Equal(d.now) })
	}
	report.Unstable = memory.pending.observe(group, d.now)
	return report
}

// advance takes in new commits. aboveLSO: one of them moved forward into what a transaction withholds.
func (r *reader) advance(commits []snapshot.Commit, offsets []snapshot.Offsets) (aboveLSO bool) {
	for len(commits) > 0 && int(commits[len(commits)-1].Partition) >= len(offsets) { // newer than the metadata
		commits = commits[:len(commits)-1]
	}
	if !slices.EqualFunc(r.positions, commits, func(p position, c snapshot.Commit) bool { return p.Partition == c.Partition }) {
		former := r.positions
		r.positions = make([]position, len(commits))
		for n, commit := range commits {
			r.positions[n].Commit = commit
			if at, found := slices.BinarySearchFunc(former, commit.Partition, func(p position, number int32) int {
				return cmp.Compare(p.Partition, number)
			}); found {
				r.positions[n] = former[at]
			}
		}
	}
	for n, commit := range commits {
		position, o := &r.positions[n], offsets[commit.Partition]
		switch {
		case commit.Offset > position.Offset:
			r.consumed += commit.Offset - position.Offset
			aboveLSO = aboveLSO || o.Readable && o.LSO < commit.Offset && commit.Offset <= o.HW
		case commit.Offset < position.Offset:
			position.markersTo = 0
		}
		position.Offset = commit.Offset
	}
	return aboveLSO
}

// noteWaiting names a group on each notable hold that it waits behind.
func noteWaiting(snap *snapshot.Snapshot, group *snapshot.Group, report Group, waiting map[snapshot.Partition]*Hold) {
	home := snapshot.Partition{Topic: snapshot.OffsetsTopic, Number: snapshot.HomePartition(group.Name, snap.OffsetsPartitions)}
	if hold := waiting[home]; hold != nil && (report.Unstable.Known || len(group.Pending) > 0) {
		hold.WaitingGroups = append(hold.WaitingGroups, group.Name)
	}
	dirty := map[string]bool{}
	for _, topic := range report.Topics {
		if topic.ReadsUncommitted {
			dirty[topic.Topic] = true
		}
	}
	for _, committed := range group.Topics {
		if dirty[committed.Topic] || committed.Topic == snapshot.OffsetsTopic {
			continue
		}
		for _, commit := range committed.Commits {
			hold := waiting[snapshot.Partition{Topic: committed.Topic, Number: commit.Partition}]
			if hold != nil && (!hold.Offsets.Readable || commit.Offset < hold.Offsets.LEO) {
				hold.WaitingGroups = append(hold.WaitingGroups, group.Name)
			}
		}
	}
}
