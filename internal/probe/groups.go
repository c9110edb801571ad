package probe

import (
	"cmp"
	"context"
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

type groupReader struct {
	cluster   *cluster
	watch     func(name string) bool
	stability stabilityChecker
}

func newGroupReader(c *cluster, opts Options) *groupReader {
	return &groupReader{cluster: c, watch: opts.WatchGroup, stability: stabilityChecker{cluster: c}}
}

// readLast is for what needs the rest of the snapshot, or can wait on replication.
func (r *groupReader) readLast(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	return r.stability.check(ctx, snap, focus)
}

// read reads the commits of every watched group from the broker that lists it.
func (r *groupReader) read(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	listings, err := fromEach(r.cluster.members, func(b *broker) (map[string]*snapshot.Group, error) { return r.readFrom(ctx, b) })
	snap.GroupsWhole = true
	read := map[string]bool{}
	for _, groups := range listings {
		snap.GroupsWhole = snap.GroupsWhole && groups != nil
		for _, group := range groups {
			// While a coordinator moves, two brokers can list a group. Only one reading counts.
			if group.Read = group.Read && !read[group.Name]; group.Read {
				read[group.Name] = true
			}
			snap.Groups = append(snap.Groups, *group)
		}
	}
	if r.cluster.anyLeaderless(r.cluster.metadata.offsetsLog) { // Its groups are missing from the listings with no error.
		snap.GroupsWhole = false
		return errors.Join(err, errOffsetsLogOffline)
	}
	return err
}

// readFrom returns nil if the broker gives no listing.
func (r *groupReader) readFrom(ctx context.Context, b *broker) (map[string]*snapshot.Group, error) {
	listing, err := ask[*kmsg.ListGroupsResponse](ctx, b, &kmsg.ListGroupsRequest{})
	if err == nil {
		err = kerr.ErrorForCode(listing.ErrorCode)
	}
	if err != nil {
		return nil, err
	}
	groups := make(map[string]*snapshot.Group, len(listing.Groups))
	var wanted []kmsg.OffsetFetchRequestGroup
	for _, listed := range listing.Groups {
		// Share groups keep no offsets of this kind.
		if listed.GroupType != "share" && groups[listed.Group] == nil && r.watch(listed.Group) {
			groups[listed.Group] = &snapshot.Group{Name: listed.Group, Coordinator: b.id, HasMembers: listed.GroupState != "Empty" && listed.GroupState != ""}
			wanted = append(wanted, kmsg.OffsetFetchRequestGroup{Group: listed.Group})
		}
	}
	var errs errorSet
	err = fetchOffsets(ctx, b, wanted, false, func(fetched *kmsg.OffsetFetchResponseGroup) {
		if group := groups[fetched.Group]; group != nil && fetched.ErrorCode != kerr.GroupIDNotFound.Code && errs.ok(fetched.ErrorCode) {
			group.Read, group.Topics = true, commits(fetched)
		}
	})
	return groups, errors.Join(err, errs.join())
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
func fetchOffsets(ctx context.Context, b *broker, groups []kmsg.OffsetFetchRequestGroup, stable bool, found func(*kmsg.OffsetFetchResponseGroup)) error {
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
		resp, err := ask[*kmsg.OffsetFetchResponse](ctx, b, req)
		if err != nil {
			return err
		}
		if version < firstBatchedFetch {
			found(asBatched(req.Group, resp))
		}
		for g := range resp.Groups {
			found(&resp.Groups[g])
		}
	}
	return nil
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
