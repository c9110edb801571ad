package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/snapshot"
)

// longestRollout is how long the members of a group may subscribe to different topics because it is being deployed.
const longestRollout = 15 * time.Minute

// consumers is what is remembered for the groups, besides each group and each topic.
type consumers struct {
	ranked    int                   // how many groups there were when they were last sorted
	seenAll   bool                  // an earlier collection has listed every group
	ongoing   []*txnMemory          // in the last collection
	heldFrom  map[*holdMemory]int64 // the first LSO of each notable hold
	notable   map[snapshot.Partition]*Hold
	watchedAt time.Time // when commits were last watched

	// What the collection in progress has found it needs.
	now       instant
	focus     snapshot.GroupFocus
	questions []tailQuestion
	suspects  []dirtySuspect
}

// groupMemory lasts for as long as a coordinator lists the group.
type groupMemory struct {
	rank     int // by name
	listedAt time.Time
	pending  pendingCommits
	readers  []*reader // by ascending topic
	// assignment is the last that was read. It outlasts the members, so that a group that has died still has its partitions.
	assignment snapshot.Assignment
	assignedAt time.Time // when it was last read or asked for
	// mixedSince is known while its members subscribe to different topics.
	mixedSince Maybe[instant]
}

func (d *Diagnoser) reportGroups(snap *snapshot.Snapshot) {
	d.consumers.now, d.consumers.focus = instant(d.now.Sub(d.origin)), snapshot.GroupFocus{}
	waiting := make(map[snapshot.Partition]*Hold, len(d.consumers.notable))
	for _, hold := range d.holds.all {
		if hold.Notable {
			waiting[hold.Partition] = hold
		}
	}
	d.followLogs(snap)
	d.findExpiredHolds(waiting)
	d.noteCommitsAboveLSO(snap.CommitsAboveLSO)

	memories := d.listGroups(snap)
	d.report.Groups = make([]Group, d.consumers.ranked)
	for g, memory := range memories {
		group := &snap.Groups[g]
		if !group.Read {
			continue
		}
		report := d.followGroup(snap, group, memory)
		d.report.Groups[memory.rank] = report
		if report.Unstable.Known {
			d.consumers.focus.Unstable = append(d.consumers.focus.Unstable, group.Name)
		}
		if report.Unstable.Known || len(group.Pending) > 0 {
			home := snapshot.Partition{Topic: snapshot.OffsetsTopic, Number: snapshot.HomePartition(group.Name, snap.OffsetsPartitions)}
			if hold := waiting[home]; hold != nil {
				hold.WaitingGroups = append(hold.WaitingGroups, group.Name)
			}
		}
	}
	d.report.Groups = slices.DeleteFunc(d.report.Groups, func(g Group) bool { return g.Topics == nil }) // those that were not read
	for _, hold := range waiting {
		slices.Sort(hold.WaitingGroups)
	}
	if len(d.groups) > len(d.report.Groups) {
		d.keepUnreadGroups(snap)
	}
	d.consumers.seenAll = d.consumers.seenAll || snap.GroupsWhole
	d.noteBlockers()
	d.chooseTails()
	d.chooseCommitWatches()
}

// listGroups returns the memory of each group in the snapshot. It sorts the groups only when there is a new one.
func (d *Diagnoser) listGroups(snap *snapshot.Snapshot) []*groupMemory {
	memories, before := make([]*groupMemory, len(snap.Groups)), len(d.groups)
	for g := range snap.Groups {
		if memories[g] = d.groups[snap.Groups[g].Name]; memories[g] == nil {
			memories[g] = &groupMemory{}
			d.groups[snap.Groups[g].Name] = memories[g]
		}
		memories[g].listedAt = d.now
	}
	if len(d.groups) > before {
		d.consumers.ranked = len(d.groups)
		for rank, name := range slices.Sorted(maps.Keys(d.groups)) {
			d.groups[name].rank = rank
		}
	}
	return memories
}

func (d *Diagnoser) groupFocus() snapshot.GroupFocus { return d.consumers.focus }

// keepUnreadGroups keeps the history that they need. One listing can miss a coordinator in mid-move, so a group is forgotten a little later.
func (d *Diagnoser) keepUnreadGroups(snap *snapshot.Snapshot) {
	maps.DeleteFunc(d.groups, func(_ string, group *groupMemory) bool {
		if absent := d.now.Sub(group.listedAt); snap.GroupsWhole && absent > 3*d.report.Interval || absent > findingLife {
			return true
		}
		for _, r := range group.readers {
			if r.readAt != d.instant() {
				r.keepHistory()
			}
		}
		return false
	})
}

func (d *Diagnoser) followGroup(snap *snapshot.Snapshot, group *snapshot.Group, memory *groupMemory) Group {
	separate := false // Until now its members have each had topics of their own.
	if group.Assignment != nil {
		separate = memory.mixedSince.Known && time.Duration(d.instant()-memory.mixedSince.Value) > longestRollout
		memory.assignment, memory.assignedAt = group.Assignment, d.now
		if group.Mixed != memory.mixedSince.Known {
			memory.mixedSince = Maybe[instant]{d.instant(), group.Mixed}
		}
	}
	topics := withAssigned(group, memory.assignment)
	former := memory.readers
	if !slices.EqualFunc(former, topics, func(r *reader, t snapshot.GroupTopic) bool { return r.topicName == t.Topic }) {
		memory.readers = make([]*reader, len(topics))
		for n, topic := range topics {
			memory.readers[n] = cmp.Or(readerOf(former, topic.Topic), &reader{topicName: topic.Topic})
		}
	}

	report, stale := Group{Name: group.Name, Topics: make([]GroupTopic, 0, len(topics))}, false
	for n, r := range memory.readers {
		if !d.locate(r, snap) {
			continue
		}
		offsets := snapshot.Slice(snap.Offsets, r.place)
		assigned, subscribed := memory.assignment[r.topicName]
		moved := d.advance(r, topics[n].Commits, offsets, subscribed)
		switch {
		case group.Assignment != nil && !subscribed && !r.left && !r.orphaned:
			r.left, r.orphaned = !separate, separate
		case group.Assignment != nil && subscribed, group.Assignment == nil && moved:
			r.left, r.orphaned = false, false
		}
		standing := GroupTopic{Topic: r.topicName, Consumed: Maybe[int64]{r.consumed, d.Throughput}, Left: r.left}
		standing.ReadsUncommitted = d.DirtyReaders && d.readsUncommitted(r, group, moved)
		wait := d.measureLag(&standing, r, membership{group, subscribed, assigned}, offsets)
		report.Topics = append(report.Topics, standing)
		// It may have stopped because it has left the topic. One look into each wait settles that.
		stale = stale || wait > d.tolerance() && d.now.Sub(memory.assignedAt) > wait-d.tolerance()/2
	}
	if stale && group.HasMembers {
		memory.assignedAt = d.now
		d.consumers.focus.Assignments = append(d.consumers.focus.Assignments, group.Name)
	}
	report.Unstable = memory.pending.observe(group, d.now)
	return report
}

// withAssigned adds to a group's topics those that its members have and have not committed on.
func withAssigned(group *snapshot.Group, assignment snapshot.Assignment) []snapshot.GroupTopic {
	topics := slices.Clip(group.Topics)
	for name := range assignment {
		if at, found := slices.BinarySearchFunc(topics, name, func(t snapshot.GroupTopic, name string) int { return cmp.Compare(t.Topic, name) }); !found {
			topics = slices.Insert(topics, at, snapshot.GroupTopic{Topic: name})
		}
	}
	return topics
}

func readerOf(readers []*reader, topic string) *reader {
	if at, found := slices.BinarySearchFunc(readers, topic, func(r *reader, name string) int { return cmp.Compare(r.topicName, name) }); found {
		return readers[at]
	}
	return nil
}
