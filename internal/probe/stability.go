package probe

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	stabilityInterval = 30 * time.Second
	// namedPartitions bounds the partitions that one check spells out, over all groups.
	namedPartitions = 200_000
)

// stabilityPace spaces the checks of groups that nothing points to.
type stabilityPace struct {
	at   time.Time
	turn int
}

// checkStability asks what a starting consumer asks. A commit that waits in an open transaction
// makes the answer UNSTABLE_OFFSET_COMMIT. This comes last, because it can wait on replication.
func (r *round) checkStability() {
	routine := time.Since(r.stability.at) >= stabilityInterval
	if routine {
		r.stability.at = time.Now()
	}
	suspects := r.suspectGroups()
	named := r.nameEverything(suspects)
	wanted := map[*broker]map[string]*snapshot.Group{}
	for g := range r.snap.Groups {
		group := &r.snap.Groups[g]
		if _, suspect := slices.BinarySearch(suspects, group.Name); group.Read && (routine || suspect) {
			home := r.groupHome[group.Name]
			if wanted[home] == nil {
				wanted[home] = map[string]*snapshot.Group{}
			}
			// Only a check that names everything can clear a suspect.
			wanted[home][group.Name], group.PendingWhole = group, !suspect || named[group.Name] != nil
		}
	}
	each(slices.Collect(maps.Keys(wanted)), func(b *broker) { r.findPending(b, wanted[b], named) })
}

// suspectGroups are those that were unstable, or whose commits lie in a held partition, in ascending order.
func (r *round) suspectGroups() (suspects []string) {
	held := map[int32]bool{}
	for _, p := range r.focus.Partitions {
		if p.Topic == snapshot.OffsetsTopic {
			held[p.Number] = true
		}
	}
	for i, hold := range r.snap.Holds { // The first page of a hang must name its groups.
		if p := r.snap.Layout.Partition(i); hold.Orphaned && p.Topic == snapshot.OffsetsTopic {
			held[p.Number] = true
		}
	}
	suspects = slices.DeleteFunc(slices.Clone(r.focus.Unstable), func(name string) bool { return r.groupHome[name] == nil })
	if len(held) > 0 {
		for name := range r.groupHome {
			if held[snapshot.HomePartition(name, len(r.metadata.offsetsLog))] {
				suspects = append(suspects, name)
			}
		}
	}
	slices.Sort(suspects)
	return slices.Compact(suspects)
}

// findPending keeps only the commits that stay pending over several looks,
// because a healthy exactly-once group has one pending for a moment in every transaction.
func (r *round) findPending(b *broker, groups map[string]*snapshot.Group, named map[string][]kmsg.OffsetFetchRequestGroupTopic) {
	look := func(asked []kmsg.OffsetFetchRequestGroup) (pending []kmsg.OffsetFetchRequestGroup) {
		unanswered := make(map[string]bool, len(asked))
		for _, group := range asked {
			unanswered[group.Group] = true
		}
		r.fetchOffsets(b, asked, true, func(fetched *kmsg.OffsetFetchResponseGroup) {
			if unanswered[fetched.Group] && fetched.ErrorCode == 0 {
				delete(unanswered, fetched.Group)
				if topics := pendingIn(fetched); len(topics) > 0 {
					pending = append(pending, kmsg.OffsetFetchRequestGroup{Group: fetched.Group, Topics: topics})
				}
			}
		})
		for name := range unanswered {
			groups[name].PendingWhole = false
		}
		return pending
	}

	var asked []kmsg.OffsetFetchRequestGroup
	for name := range groups {
		asked = append(asked, kmsg.OffsetFetchRequestGroup{Group: name, Topics: named[name]})
	}
	candidates := look(asked)
	left, ok := lasting(r, candidates, look)
	for _, candidate := range candidates {
		groups[candidate.Group].PendingWhole = groups[candidate.Group].PendingWhole && ok
	}
	for _, pending := range left {
		group := groups[pending.Group]
		for _, topic := range pending.Topics {
			for _, number := range topic.Partitions {
				group.Pending = append(group.Pending, snapshot.Partition{Topic: topic.Topic, Number: number})
			}
		}
	}
}

// nameEverything spells out all watched partitions for as many suspects as the bound allows, taking
// turns. A request for "all topics" does not show a partition whose very first commit is pending.
func (r *round) nameEverything(suspects []string) map[string][]kmsg.OffsetFetchRequestGroupTopic {
	layout := r.snap.Layout
	if len(suspects) == 0 || len(layout.Placements) == 0 {
		return nil
	}
	var everything []kmsg.OffsetFetchRequestGroupTopic
	byTopic(layout, allOf(layout), func(topic snapshot.Topic, run []snapshot.Index) {
		everything = append(everything, kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Name, Partitions: numbers(topic, run)})
	})
	named := map[string][]kmsg.OffsetFetchRequestGroupTopic{}
	for range min(len(suspects), max(1, namedPartitions/len(layout.Placements))) {
		r.stability.turn++
		named[suspects[r.stability.turn%len(suspects)]] = everything
	}
	return named
}

// pendingIn lists a reply's unstable partitions, as a request names them.
func pendingIn(fetched *kmsg.OffsetFetchResponseGroup) (topics []kmsg.OffsetFetchRequestGroupTopic) {
	for _, topic := range fetched.Topics {
		var partitions []int32
		for _, p := range topic.Partitions {
			if p.ErrorCode == kerr.UnstableOffsetCommit.Code {
				partitions = append(partitions, p.Partition)
			}
		}
		if len(partitions) > 0 {
			topics = append(topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Topic, Partitions: partitions})
		}
	}
	return topics
}
