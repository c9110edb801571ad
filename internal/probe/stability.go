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
	unstable := map[string]bool{}
	for _, name := range r.focus.Unstable {
		unstable[name] = true
	}
	held := map[int32]bool{}
	for _, p := range r.focus.Partitions {
		if p.Topic == snapshot.OffsetsTopic {
			held[p.Number] = true
		}
	}
	for i, hold := range r.snap.Held { // The first page of a hang must name its groups.
		if p := r.snap.Layout.Partition(i); hold.Orphaned && p.Topic == snapshot.OffsetsTopic {
			held[p.Number] = true
		}
	}

	groups := map[string]*snapshot.Group{}
	var suspects []string
	for g := range r.snap.Groups {
		group := &r.snap.Groups[g]
		suspect := unstable[group.Name] || len(held) > 0 && held[snapshot.OffsetsPartition(group.Name, len(r.metadata.offsetsLog))]
		if group.Read && (routine || suspect) {
			groups[group.Name] = group
		}
		if group.Read && suspect {
			suspects = append(suspects, group.Name)
		}
	}
	slices.Sort(suspects)
	named := r.nameEverything(suspects)
	wanted := map[*broker][]kmsg.OffsetFetchRequestGroup{}
	for name := range groups {
		home := r.groupHome[name]
		wanted[home] = append(wanted[home], kmsg.OffsetFetchRequestGroup{Group: name, Topics: named[name]})
	}
	each(slices.Collect(maps.Keys(wanted)), func(b *broker) {
		r.fetchOffsets(b, wanted[b], true, func(fetched *kmsg.OffsetFetchResponseGroup) {
			if group := groups[fetched.Group]; group != nil && r.groupHome[group.Name] == b && fetched.ErrorCode == 0 {
				// Only a check that named everything can clear a suspect.
				_, suspect := slices.BinarySearch(suspects, group.Name)
				if pending(fetched) {
					group.Stability = snapshot.Unstable
				} else if !suspect || named[group.Name] != nil {
					group.Stability = snapshot.Stable
				}
			}
		})
	})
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

func pending(fetched *kmsg.OffsetFetchResponseGroup) bool {
	for _, topic := range fetched.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode == kerr.UnstableOffsetCommit.Code {
				return true
			}
		}
	}
	return false
}
