package probe

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	stabilityInterval = 30 * time.Second
	// namedPartitions bounds the partitions that one check spells out, over all groups.
	namedPartitions = 200_000
)

// stabilityChecker asks what a starting consumer asks. A commit that waits in
// an open transaction makes the answer UNSTABLE_OFFSET_COMMIT.
type stabilityChecker struct {
	cluster   *cluster
	routineAt time.Time // when the groups that nothing points to were last checked
	turn      int
}

func (s *stabilityChecker) check(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	routine := time.Since(s.routineAt) >= stabilityInterval
	if routine {
		s.routineAt = time.Now()
	}
	suspects := suspectGroups(snap, focus, len(s.cluster.metadata.offsetsLog))
	named := s.nameEverything(snap.Layout, suspects)
	wanted := groupsByBroker{}
	for g := range snap.Groups {
		group := &snap.Groups[g]
		_, suspect := slices.BinarySearch(suspects, group.Name)
		if !group.Read || group.Share || !routine && !suspect {
			continue
		}
		// Only a check that names everything can clear a suspect.
		if group.PendingWhole = !suspect || named[group.Name] != nil; suspect || s.mayBePending(snap, group.Name) {
			wanted.add(s.cluster.byID[group.Coordinator], group)
		}
	}
	return wanted.each(func(b *broker, groups map[string]*snapshot.Group) error { return findPending(ctx, b, groups, named) })
}

// mayBePending is false if the partition that stores a group's commits is seen to have no open transaction.
func (s *stabilityChecker) mayBePending(snap *snapshot.Snapshot, group string) bool {
	topic, watched := snap.Layout.Topic(snapshot.OffsetsTopic)
	if !watched {
		return true
	}
	o := snapshot.Slice(snap.Offsets, topic)[snapshot.HomePartition(group, int(topic.Count))]
	return !o.Readable || o.LSO < o.LEO
}

// suspectGroups are those that were unstable, or whose commits lie in a held partition, in ascending order.
func suspectGroups(snap *snapshot.Snapshot, focus snapshot.Focus, offsetsPartitions int) (suspects []string) {
	held := map[int32]bool{}
	for _, p := range focus.Partitions {
		if p.Topic == snapshot.OffsetsTopic {
			held[p.Number] = true
		}
	}
	for i := range snap.Inquiry.ProducersAfter { // The first page of a hang must name its groups.
		if p := snap.Layout.Partition(i); p.Topic == snapshot.OffsetsTopic {
			held[p.Number] = true
		}
	}
	unstable := slices.Sorted(slices.Values(focus.Unstable))
	for _, group := range snap.Groups {
		_, suspect := slices.BinarySearch(unstable, group.Name)
		if group.Read && !group.Share && (suspect || len(held) > 0 && held[snapshot.HomePartition(group.Name, offsetsPartitions)]) {
			suspects = append(suspects, group.Name)
		}
	}
	slices.Sort(suspects)
	return suspects
}

// findPending keeps only the commits that stay pending over several looks,
// because a healthy exactly-once group has one pending for a moment in every transaction.
func findPending(ctx context.Context, b *broker, groups map[string]*snapshot.Group, named map[string][]kmsg.OffsetFetchRequestGroupTopic) error {
	look := func(asked []kmsg.OffsetFetchRequestGroup) (pending []kmsg.OffsetFetchRequestGroup, err error) {
		unanswered := make(map[string]bool, len(asked))
		for _, group := range asked {
			unanswered[group.Group] = true
		}
		err = fetchCommits(ctx, b, asked, true, func(fetched *fetchedGroup) {
			if unanswered[fetched.name] && fetched.errorCode == 0 {
				delete(unanswered, fetched.name)
				if len(fetched.pending) > 0 {
					pending = append(pending, kmsg.OffsetFetchRequestGroup{Group: fetched.name, Topics: fetched.pending})
				}
			}
		})
		for name := range unanswered {
			groups[name].PendingWhole = false
		}
		return pending, err
	}

	var asked []kmsg.OffsetFetchRequestGroup
	for name := range groups {
		asked = append(asked, kmsg.OffsetFetchRequestGroup{Group: name, Topics: named[name]})
	}
	candidates, err := look(asked)
	left, done, later := lasting(ctx, candidates, look)
	for _, candidate := range candidates {
		groups[candidate.Group].PendingWhole = groups[candidate.Group].PendingWhole && done
	}
	for _, pending := range left {
		group := groups[pending.Group]
		for _, topic := range pending.Topics {
			for _, number := range topic.Partitions {
				group.Pending = append(group.Pending, snapshot.Partition{Topic: topic.Topic, Number: number})
			}
		}
	}
	return errors.Join(err, later)
}

// nameEverything spells out all watched partitions for as many suspects as the bound allows, taking
// turns. A request for "all topics" does not show a partition whose very first commit is pending.
func (s *stabilityChecker) nameEverything(layout *snapshot.Layout, suspects []string) map[string][]kmsg.OffsetFetchRequestGroupTopic {
	if len(suspects) == 0 || len(layout.Placements) == 0 {
		return nil
	}
	var everything []kmsg.OffsetFetchRequestGroupTopic
	byTopic(layout, allOf(layout), func(topic snapshot.Topic, run []snapshot.Index) {
		everything = append(everything, kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Name, Partitions: numbers(topic, run)})
	})
	named := map[string][]kmsg.OffsetFetchRequestGroupTopic{}
	for range min(len(suspects), max(1, namedPartitions/len(layout.Placements))) {
		s.turn++
		named[suspects[s.turn%len(suspects)]] = everything
	}
	return named
}
