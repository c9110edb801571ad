package snapshot

import (
	"cmp"
	"slices"
	"time"
)

// GroupFocus is the part of a Focus that serves consumer groups.
type GroupFocus struct {
	// Unstable groups are checked on every collection.
	Unstable []string
	// Assignments are the groups whose assignment is read before its turn.
	Assignments []string
	// LogStarts are read for these partitions.
	LogStarts []Partition
	// Tails are examined for records.
	Tails []TailQuery
	// CommitWatches begin, unless some still run.
	CommitWatches []CommitWatch
}

// TailQuery asks what a partition holds from an offset on.
type TailQuery struct {
	Partition
	From int64
}

// CommitWatchLength is the longest that a watch runs.
const CommitWatchLength = 2 * time.Minute

// CommitWatch asks that a group's next commits be compared with the LSO as soon as they are made.
type CommitWatch struct {
	Group, Topic string
	Partitions   []int32
}

// GroupReads is the part of a Snapshot that serves consumer groups.
type GroupReads struct {
	Groups      []Group
	GroupsWhole bool // every broker listed its groups

	// These were read after the commits and the offsets.
	LogStarts map[Partition]int64
	Tails     []Tail
	// CommitsAboveLSO has an entry for each time that a watch has seen one, since the last collection.
	CommitsAboveLSO []CommitWatch
}

// Tail is what a partition's producers and timestamps show of the end of its log.
type Tail struct {
	Partition
	// Hidden: its producers cannot be read, because of an ACL or an old Kafka. Nothing else is set.
	Hidden bool
	// Producers counts all that the partition remembers. It forgets one after a day.
	Producers, Transactional int
	// Recent: it has been written to within the time for which it remembers producers.
	Recent bool

	// The rest is set only if it has had transactions, and none is open.
	LatestMarker int64 // its timestamp
	// The log ends at End, in a run of at least Markers markers.
	End, Markers int64
	// If Committed, the run is at most MostMarkers long, and all of those are commits.
	Committed   bool
	MostMarkers int64
}

// Isolation is what a share group is set to read. Other groups do not say.
type Isolation string

// The values of share.isolation.level. The zero value is "not known".
const (
	ReadCommitted   Isolation = "read_committed"
	ReadUncommitted Isolation = "read_uncommitted"
)

// Assignment has the topics that a group's members subscribe to, each with the partitions that they were given.
type Assignment map[string][]int32

// Group is a consumer group with its committed offsets on watched partitions.
type Group struct {
	Name        string
	HasMembers  bool
	Share       bool
	Isolation   Isolation
	Assignment  Assignment // nil unless this collection read it
	Mixed       bool       // read with the assignment: its members do not all subscribe alike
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

// Commit is a committed offset. A share group's is the high watermark less its lag.
type Commit struct {
	Partition int32
	Offset    int64
}
