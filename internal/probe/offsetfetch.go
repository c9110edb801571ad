package probe

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	firstBatchedFetch = 8    // the OffsetFetch version that takes several groups
	groupsPerFetch    = 2000 // keeps each reply to a modest size
	leastCommitBytes  = 16   // of a partition in a reply
)

// fetchedGroup is one group's answer to OffsetFetch.
type fetchedGroup struct {
	name      string
	errorCode int16
	// topics leaves out partitions with no commit, and anything that the reply repeats.
	topics []snapshot.GroupTopic
	// pending are the unstable partitions, as a request names them.
	pending []kmsg.OffsetFetchRequestGroupTopic
}

// fetchCommits passes each group's answer to found.
func fetchCommits(ctx context.Context, b *broker, groups []kmsg.OffsetFetchRequestGroup, stable bool, found func(*fetchedGroup)) error {
	size := groupsPerFetch
	if version, _ := b.Version(kmsg.OffsetFetch.Int16()); version < firstBatchedFetch {
		size = 1
	}
	for chunk := range slices.Chunk(groups, size) {
		req := &offsetFetchRequest{kmsg.OffsetFetchRequest{Groups: chunk, Group: chunk[0].Group, RequireStable: stable}}
		for _, topic := range chunk[0].Topics {
			req.Topics = append(req.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic.Topic, Partitions: topic.Partitions})
		}
		resp, err := ask[*offsetFetchResponse](ctx, b, req)
		if err != nil {
			return err
		}
		for g := range resp.groups {
			found(&resp.groups[g])
		}
	}
	return nil
}

// offsetFetchRequest has its reply decoded straight into commits. kmsg's own types take an allocation for each partition.
type offsetFetchRequest struct{ kmsg.OffsetFetchRequest }

func (r *offsetFetchRequest) ResponseKind() kmsg.Response {
	return &offsetFetchResponse{OffsetFetchResponse: kmsg.OffsetFetchResponse{Version: r.Version}, only: r.Group}
}

// offsetFetchResponse reads versions 2 to 8.
type offsetFetchResponse struct {
	kmsg.OffsetFetchResponse        // has only the version and the throttle time
	only                     string // the group, in the versions that do not name it
	groups                   []fetchedGroup
}

func (r *offsetFetchResponse) ReadFrom(src []byte) error {
	d := commitDecoder{
		wireReader: wireReader{kbin.Reader{Src: src}, r.IsFlexible()}, version: r.Version,
		commits: make([]snapshot.Commit, 0, len(src)/leastCommitBytes), names: map[string]string{},
	}
	if r.Version >= 3 {
		r.ThrottleMillis = d.Int32()
	}
	if r.Version < firstBatchedFetch {
		r.groups = []fetchedGroup{d.group(r.only)}
		return d.Complete()
	}
	count := d.count()
	r.groups = make([]fetchedGroup, 0, min(max(count, 0), groupsPerFetch))
	for ; count > 0 && d.Ok(); count-- {
		r.groups = append(r.groups, d.group(strings.Clone(d.text())))
	}
	d.endStruct()
	return d.Complete()
}

type commitDecoder struct {
	wireReader
	version int16
	commits []snapshot.Commit // of the whole reply
	names   map[string]string // of topics, so that each is copied once
}

func (d *commitDecoder) group(name string) fetchedGroup {
	group := fetchedGroup{name: name}
	for count := d.count(); count > 0 && d.Ok(); count-- {
		d.topic(&group)
	}
	group.errorCode = d.Int16()
	d.endStruct()
	group.topics = inOrder(group.topics, byTopicName)
	return group
}

func (d *commitDecoder) topic(group *fetchedGroup) {
	text := d.text()
	name, seen := d.names[text]
	if !seen {
		name = strings.Clone(text)
		d.names[name] = name
	}
	var pending []int32
	first, ascending := len(d.commits), true
	for count := d.count(); count > 0 && d.Ok(); count-- {
		switch commit, code := d.partition(); {
		case code == kerr.UnstableOffsetCommit.Code:
			pending = append(pending, commit.Partition)
		case code == 0 && commit.Partition >= 0 && commit.Offset >= 0:
			ascending = ascending && (len(d.commits) == first || d.commits[len(d.commits)-1].Partition < commit.Partition)
			d.commits = append(d.commits, commit)
		}
	}
	d.endStruct()
	if commits := slices.Clip(d.commits[first:]); len(commits) > 0 {
		if !ascending {
			commits = inOrder(commits, byPartition)
		}
		group.topics = append(group.topics, snapshot.GroupTopic{Topic: name, Commits: commits})
	}
	if len(pending) > 0 {
		group.pending = append(group.pending, kmsg.OffsetFetchRequestGroupTopic{Topic: name, Partitions: pending})
	}
}

func (d *commitDecoder) partition() (commit snapshot.Commit, errorCode int16) {
	if src := d.Src; d.flexible && len(src) >= 20 && src[16] <= 1 && src[19] == 0 { // Nearly all have no metadata and no tags.
		d.Src = src[20:]
		return snapshot.Commit{Partition: int32(binary.BigEndian.Uint32(src)), Offset: int64(binary.BigEndian.Uint64(src[4:]))}, int16(binary.BigEndian.Uint16(src[17:]))
	}
	commit = snapshot.Commit{Partition: d.Int32(), Offset: d.Int64()}
	if d.version >= 5 {
		d.Int32() // the leader epoch
	}
	d.text() // the metadata
	errorCode = d.Int16()
	d.endStruct()
	return commit, errorCode
}

func byTopicName(a, b snapshot.GroupTopic) int { return cmp.Compare(a.Topic, b.Topic) }

func byPartition(a, b snapshot.Commit) int { return cmp.Compare(a.Partition, b.Partition) }

// inOrder sorts, and drops repeats.
func inOrder[T any](all []T, compare func(a, b T) int) []T {
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b T) bool { return compare(a, b) == 0 })
}
