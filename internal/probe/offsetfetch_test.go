package probe

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

func decodeCommits(version int16, reply []byte) (*offsetFetchResponse, error) {
	resp := (&offsetFetchRequest{kmsg.OffsetFetchRequest{Version: version, Group: "g0"}}).ResponseKind().(*offsetFetchResponse)
	return resp, resp.ReadFrom(reply)
}

// randomReply has topics and partitions in any order, and what must be decoded from it.
func randomReply(random *rand.Rand, version int16) (reply kmsg.OffsetFetchResponse, want []fetchedGroup) {
	var tags kmsg.Tags
	tags.Set(7, []byte("unknown"))
	groups := 1
	if version >= firstBatchedFetch {
		groups += random.IntN(3)
	}
	reply.Version = version
	for g := range groups {
		group := kmsg.OffsetFetchResponseGroup{Group: fmt.Sprint("g", g), ErrorCode: int16(random.IntN(2)), UnknownTags: tags}
		fetched := fetchedGroup{name: group.Group, errorCode: group.ErrorCode}
		for _, n := range random.Perm(random.IntN(4)) {
			topic := kmsg.OffsetFetchResponseGroupTopic{Topic: fmt.Sprint("t", n), UnknownTags: tags}
			old, committed := kmsg.OffsetFetchResponseTopic{Topic: topic.Topic}, snapshot.GroupTopic{Topic: topic.Topic}
			pending := kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Topic}
			for _, number := range random.Perm(random.IntN(6)) {
				p := kmsg.OffsetFetchResponseGroupTopicPartition{
					Partition: int32(number), Offset: random.Int64N(5) - 1, UnknownTags: []kmsg.Tags{{}, tags}[random.IntN(2)], Metadata: []*string{nil, new(""), new("text")}[random.IntN(3)],
					ErrorCode: []int16{0, 0, 0, kerr.UnstableOffsetCommit.Code, kerr.UnknownTopicOrPartition.Code}[random.IntN(5)],
				}
				topic.Partitions, old.Partitions = append(topic.Partitions, p), append(old.Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
				if p.ErrorCode == kerr.UnstableOffsetCommit.Code {
					pending.Partitions = append(pending.Partitions, p.Partition)
				} else if p.ErrorCode == 0 && p.Offset >= 0 {
					committed.Commits = append(committed.Commits, snapshot.Commit{Partition: p.Partition, Offset: p.Offset})
				}
			}
			group.Topics, reply.Topics = append(group.Topics, topic), append(reply.Topics, old)
			if slices.SortFunc(committed.Commits, byPartition); committed.Commits != nil {
				fetched.topics = append(fetched.topics, committed)
			}
			if pending.Partitions != nil {
				fetched.pending = append(fetched.pending, pending)
			}
		}
		slices.SortFunc(fetched.topics, byTopicName)
		reply.Groups, reply.ErrorCode, want = append(reply.Groups, group), group.ErrorCode, append(want, fetched)
	}
	return reply, want
}

func TestCommitsAreDecodedAsKmsgEncodesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		for version := int16(2); version <= firstBatchedFetch; version++ {
			reply, want := randomReply(random, version)
			encoded := reply.AppendTo(nil)
			resp, err := decodeCommits(version, encoded)
			require.NoError(t, err)
			require.Equal(t, want, resp.groups, "version %d", version)

			_, err = decodeCommits(version, encoded[:random.IntN(len(encoded))])
			require.Error(t, err, "a reply that is cut short")
			encoded[random.IntN(len(encoded))] = byte(random.Int())
			require.NotPanics(t, func() { _, _ = decodeCommits(version, encoded) })
		}
	}
}

// BenchmarkDecodeCommits has 5,000 groups with 20 partitions each.
func BenchmarkDecodeCommits(b *testing.B) {
	reply := kmsg.OffsetFetchResponse{Version: firstBatchedFetch}
	for g := range 5000 {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: fmt.Sprint("topic-", g%100)}
		for p := range int32(20) {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: p, Offset: 1000, Metadata: new("")})
		}
		reply.Groups = append(reply.Groups, kmsg.OffsetFetchResponseGroup{Group: fmt.Sprint("group-", g), Topics: []kmsg.OffsetFetchResponseGroupTopic{topic}})
	}
	encoded := reply.AppendTo(nil)
	for name, decode := range map[string]func() error{
		"own":  func() error { _, err := decodeCommits(reply.Version, encoded); return err },
		"kmsg": func() error { return (&kmsg.OffsetFetchResponse{Version: reply.Version}).ReadFrom(encoded) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, decode())
			}
		})
	}
}
