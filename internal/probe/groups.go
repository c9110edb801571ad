package probe

import (
	"cmp"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	firstBatchedFetch = 8    // the OffsetFetch version that takes several groups
	groupsPerFetch    = 2000 // keeps each reply to a modest size
)

var errOffsetsLogOffline = errors.New("a partition of " + snapshot.OffsetsTopic + " has no leader, so its groups cannot be seen")

// readGroups reads the commits of every watched group from the broker that lists it.
func (r *round) readGroups() {
	r.snap.GroupsWhole, r.groupHome = true, map[string]*broker{}
	if r.anyLeaderless(r.metadata.offsetsLog) { // Its groups are missing from the listings with no error.
		r.snap.GroupsWhole = false
		r.note(nil, errOffsetsLogOffline)
	}
	each(r.members(), func(b *broker) {
		listing, ok := ask[*kmsg.ListGroupsResponse](r, b, &kmsg.ListGroupsRequest{})
		if !ok || !r.accept(b, listing.ErrorCode) {
			r.locked(func() { r.snap.GroupsWhole = false })
			return
		}
		groups := make(map[string]*snapshot.Group, len(listing.Groups))
		var wanted []kmsg.OffsetFetchRequestGroup
		for _, listed := range listing.Groups {
			// Share groups keep no offsets of this kind.
			if listed.GroupType != "share" && groups[listed.Group] == nil && r.WatchGroup(listed.Group) {
				groups[listed.Group] = &snapshot.Group{Name: listed.Group, HasMembers: listed.GroupState != "Empty" && listed.GroupState != ""}
				wanted = append(wanted, kmsg.OffsetFetchRequestGroup{Group: listed.Group})
			}
		}
		r.fetchOffsets(b, wanted, false, func(fetched *kmsg.OffsetFetchResponseGroup) {
			if group := groups[fetched.Group]; group != nil && fetched.ErrorCode != kerr.GroupIDNotFound.Code && r.accept(b, fetched.ErrorCode) {
				group.Read, group.Topics = true, commits(fetched)
			}
		})
		r.locked(func() {
			for _, group := range groups {
				// While a coordinator moves, two brokers can list a group. At most one reads it.
				if group.Read && r.groupHome[group.Name] == nil {
					r.groupHome[group.Name] = b
				} else {
					group.Read = false
				}
				r.snap.Groups = append(r.snap.Groups, *group)
			}
		})
	})
}

// commits leaves out partitions with no commit, and anything that the reply repeats.
func commits(fetched *kmsg.OffsetFetchResponseGroup) []snapshot.GroupTopic {
	topics := make([]snapshot.GroupTopic, 0, len(fetched.Topics))
	for _, topic := range fetched.Topics {
		all := make([]snapshot.Commit, 0, len(topic.Partitions))
		for _, p := range topic.Partitions {
			if p.ErrorCode == 0 && p.Partition >= 0 && p.Offset >= 0 {
				all = append(all, snapshot.Commit{Partition: p.Partition, Offset: p.Offset})
			}
		}
		slices.SortFunc(all, func(a, b snapshot.Commit) int { return cmp.Compare(a.Partition, b.Partition) })
		all = slices.CompactFunc(all, func(a, b snapshot.Commit) bool { return a.Partition == b.Partition })
		if len(all) > 0 {
			topics = append(topics, snapshot.GroupTopic{Topic: topic.Topic, Commits: all})
		}
	}
	slices.SortFunc(topics, func(a, b snapshot.GroupTopic) int { return cmp.Compare(a.Topic, b.Topic) })
	return slices.CompactFunc(topics, func(a, b snapshot.GroupTopic) bool { return a.Topic == b.Topic })
}

// fetchOffsets passes each group's answer to found, in the shape of the batched reply whatever the version.
func (r *round) fetchOffsets(b *broker, groups []kmsg.OffsetFetchRequestGroup, stable bool, found func(*kmsg.OffsetFetchResponseGroup)) {
	size := groupsPerFetch
	version, _ := b.Version(kmsg.OffsetFetch)
	if version < firstBatchedFetch {
		size = 1
	}
	for chunk := range slices.Chunk(groups, size) {
		req := &kmsg.OffsetFetchRequest{Groups: chunk, Group: chunk[0].Group, RequireStable: stable}
		for _, topic := range chunk[0].Topics {
			req.Topics = append(req.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic.Topic, Partitions: topic.Partitions})
		}
		resp, ok := ask[*kmsg.OffsetFetchResponse](r, b, req)
		if !ok {
			return
		}
		if version < firstBatchedFetch {
			found(asBatched(req.Group, resp))
		}
		for g := range resp.Groups {
			found(&resp.Groups[g])
		}
	}
}

func asBatched(group string, resp *kmsg.OffsetFetchResponse) *kmsg.OffsetFetchResponseGroup {
	batched := &kmsg.OffsetFetchResponseGroup{Group: group, ErrorCode: resp.ErrorCode}
	for _, topic := range resp.Topics {
		converted := kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			converted.Partitions = append(converted.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(p))
		}
		batched.Topics = append(batched.Topics, converted)
	}
	return batched
}
