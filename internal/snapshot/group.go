package snapshot

import (
	"cmp"
	"slices"
)

// GroupFocus is the part of a Focus that serves consumer groups.
type GroupFocus struct {
	// MaybeTransactional partitions are asked whether transactional producers write to them.
	MaybeTransactional []Partition
	// Unstable groups are checked on every collection.
	Unstable []string
}

// GroupReads is the part of a Snapshot that serves consumer groups.
type GroupReads struct {
	Groups      []Group
	GroupsWhole bool // every broker listed its groups
}

// Group is a consumer group with its committed offsets on watched partitions.
type Group struct {
	Name        string
	HasMembers  bool
	Coordinator int32
	Read        bool         // false if its offsets could not be fetched
	Topics      []GroupTopic // by ascending name
	// Pending are the partitions whose commit waits in an open transaction, so that no consumer can start
	// on them. That is checked less often than offsets are read. If PendingWhole, there are no others.
	Pending      []Partition
	PendingWhole bool
}

// Committed is the group's offset on a partition, or -1.
func (g *Group) Committed(p Partition) int64 {
	if t, found := slices.BinarySearchFunc(g.Topics, p.Topic, func(t GroupTopic, name string) int { return cmp.Compare(t.Topic, name) }); found {
		commits := g.Topics[t].Commits
		if c, found := slices.BinarySearchFunc(commits, p.Number, func(c Commit, n int32) int { return cmp.Compare(c.Partition, n) }); found {
			return commits[c].Offset
		}
	}
	return -1
}

// GroupTopic is a group's commits on one topic.
type GroupTopic struct {
	Topic   string
	Commits []Commit // by ascending partition
}

// Commit is a committed offset.
type Commit struct {
	Partition int32
	Offset    int64
}
