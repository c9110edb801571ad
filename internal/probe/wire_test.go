package probe

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

func layoutOf(topics, partitions int) *snapshot.Layout {
	layout := &snapshot.Layout{}
	for n := range topics {
		layout.Add(fmt.Sprint("topic-", n), [16]byte{}, slices.Repeat([]snapshot.Placement{{Epoch: int32(n)}}, partitions))
	}
	return layout
}

// offsetsAnswer gives each partition its index as its offset. Brokers answer in an order of their own, and may add tags.
func offsetsAnswer(q *offsetsRequest, random *rand.Rand) []byte {
	resp := kmsg.ListOffsetsResponse{Version: q.Version, ThrottleMillis: 7}
	byTopic(q.layout, q.asked, func(topic snapshot.Topic, run []snapshot.Index) {
		answer := kmsg.ListOffsetsResponseTopic{Topic: topic.Name}
		for _, i := range run {
			p := kmsg.ListOffsetsResponseTopicPartition{Partition: int32(i - topic.First), Offset: int64(i)}
			if random.IntN(50) == 0 {
				p.UnknownTags.Set(9, []byte("later"))
			}
			answer.Partitions = append(answer.Partitions, p)
		}
		if random.IntN(2) == 0 {
			random.Shuffle(len(run), reflect.Swapper(answer.Partitions))
		}
		resp.Topics = slices.Insert(resp.Topics, random.IntN(len(resp.Topics)+1), answer)
	})
	return resp.AppendTo(nil)
}

func TestListOffsetsAgreesWithKmsgInEveryVersion(t *testing.T) {
	random, layout := rand.New(rand.NewPCG(1, 2)), layoutOf(5, 200)
	for version := int16(2); version <= 9; version++ {
		q := &offsetsRequest{layout: layout, which: lastStable, asked: slices.DeleteFunc(allOf(layout), func(snapshot.Index) bool { return random.IntN(4) == 0 })}
		q.SetVersion(version)
		want := kmsg.ListOffsetsRequest{Version: version, ReplicaID: -1, IsolationLevel: 1}
		var offsets []int64
		byTopic(layout, q.asked, func(topic snapshot.Topic, run []snapshot.Index) {
			asked := kmsg.ListOffsetsRequestTopic{Topic: topic.Name}
			for _, i := range run {
				offsets = append(offsets, int64(i))
				asked.Partitions = append(asked.Partitions, kmsg.ListOffsetsRequestTopicPartition{
					Partition: int32(i - topic.First), CurrentLeaderEpoch: layout.Placements[i].Epoch, Timestamp: latest,
				})
			}
			want.Topics = append(want.Topics, asked)
		})
		require.Equal(t, want.AppendTo(nil), q.AppendTo(nil), "version %d", version)

		answer, reply := offsetsAnswer(q, random), q.ResponseKind().(*offsetsReply)
		require.NoError(t, reply.ReadFrom(answer))
		require.Equal(t, offsets, reply.offsets)
		require.EqualValues(t, 7, reply.ThrottleMillis)
		for range 200 {
			require.Error(t, q.ResponseKind().ReadFrom(answer[:random.IntN(len(answer))]), "a reply that is cut short")
		}
	}
}

func TestAReplyIsMatchedInAnyOrderAndOnlyToWhatWasAsked(t *testing.T) {
	random, layout := rand.New(rand.NewPCG(1, 2)), layoutOf(4, 6)
	for range 2000 {
		share := random.Float64()
		match := replyMatcher{layout: layout, asked: slices.DeleteFunc(allOf(layout), func(snapshot.Index) bool { return random.Float64() < share })}
		for range 5 {
			topic := fmt.Sprint("topic-", random.IntN(5))
			match.enter(topic)
			for range 8 {
				number := random.Int32N(8) - 1
				i, exists := layout.Index(snapshot.Partition{Topic: topic, Number: number})
				n, asked := match.position(number)
				require.Equal(t, exists && slices.Contains(match.asked, i), asked)
				require.True(t, !asked || match.asked[n] == i)
			}
		}
	}
}

func TestMetadataAgreesWithKmsgInEveryVersion(t *testing.T) {
	for version := int16(4); version <= 12; version++ {
		resp := kmsg.MetadataResponse{
			Version: version, ThrottleMillis: 7, ClusterID: new("id"), ControllerID: 2,
			Brokers: []kmsg.MetadataResponseBroker{{NodeID: 1, Host: "a", Port: 9, Rack: new("rack")}, {NodeID: 2, Host: "b", Port: 8}},
			Topics: []kmsg.MetadataResponseTopic{{Topic: new("empty"), ErrorCode: 3}, {Topic: new("t"), TopicID: [16]byte{5}, Partitions: []kmsg.MetadataResponseTopicPartition{
				{Partition: 1, Leader: 2, LeaderEpoch: 4, Replicas: []int32{2, 1}, ISR: []int32{2}, OfflineReplicas: []int32{1}},
				{Partition: 0, Leader: 1, LeaderEpoch: 3, Replicas: []int32{2, 1}}, {Partition: 9},
			}}},
		}
		var want kmsg.MetadataResponse
		want.SetVersion(version)
		require.NoError(t, want.ReadFrom(resp.AppendTo(nil)))
		epoch := func(n int) int32 { return want.Topics[1].Partitions[n].LeaderEpoch }

		q := &allTopicsRequest{kmsg.MetadataRequest{Version: version}, &snapshot.Layout{}}
		reply := q.ResponseKind().(*allTopicsReply)
		require.NoError(t, reply.ReadFrom(resp.AppendTo(nil)))
		want.Brokers[0].Rack = nil
		require.Equal(t, kmsg.MetadataResponse{Version: version, ThrottleMillis: 7, ClusterID: new("id"), ControllerID: 2, Brokers: want.Brokers}, reply.MetadataResponse)
		require.Equal(t, []listedTopic{{name: "empty"}, {"t", want.Topics[1].TopicID, []snapshot.Placement{
			{Leader: 1, Epoch: epoch(1), Replicas: []int32{2, 1}}, {Leader: 2, Epoch: epoch(0), Replicas: []int32{2, 1}}, {Leader: snapshot.NoLeader, Epoch: -1},
		}}}, reply.topics, "version %d", version)
		for size := range len(resp.AppendTo(nil)) - 5 { // It reads nothing after the topics.
			require.Error(t, q.ResponseKind().ReadFrom(resp.AppendTo(nil)[:size]), "a reply that is cut short")
		}
	}
}

func producersAnswer(finished int) []byte {
	type producer = kmsg.DescribeProducersResponseTopicPartitionActiveProducer
	producers := []producer{
		{ProducerID: 1, LastSequence: 2, LastTimestamp: 3, CoordinatorEpoch: -1, CurrentTxnStartOffset: 4},
		{ProducerID: 5, CoordinatorEpoch: -1, CurrentTxnStartOffset: -1},
	}
	for n := range finished {
		producers = append(producers, producer{ProducerID: int64(100 + n), LastTimestamp: 6, CurrentTxnStartOffset: -1})
	}
	return (&kmsg.DescribeProducersResponse{Topics: []kmsg.DescribeProducersResponseTopic{{Topic: "topic-0", Partitions: []kmsg.DescribeProducersResponseTopicPartition{
		{Partition: 2, ErrorCode: kerr.NotLeaderForPartition.Code, ErrorMessage: new("moved")},
		{Partition: 1, ErrorCode: kerr.TopicAuthorizationFailed.Code},
		{Partition: 0, ActiveProducers: producers},
	}}}}).AppendTo(nil)
}

func TestOnlyOpenAndFollowedProducersAreKept(t *testing.T) {
	layout := layoutOf(1, 3)
	q, answer := newProducersRequest(layout, allOf(layout), map[int64]bool{101: true}), producersAnswer(3)
	reply := q.ResponseKind().(*producersReply)
	require.NoError(t, reply.ReadFrom(answer))
	require.Equal(t, []partitionProducers{{index: 1, refused: true}, {
		count: 5, transactional: true, plain: true,
		kept: []snapshot.Producer{{ID: 1, StartOffset: 4, Sequence: 2, Stamp: 3}, {ID: 101, StartOffset: snapshot.NotOpen, Stamp: 6}},
	}}, reply.described)
	require.ErrorIs(t, reply.errs.join(), kerr.NotLeaderForPartition)
	require.Len(t, producersAnswer(4), len(answer)+producerBytes)
	for size := range len(answer) {
		require.Error(t, q.ResponseKind().ReadFrom(answer[:size]), "a reply that is cut short")
	}
}

func BenchmarkListOffsets(b *testing.B) {
	layout := layoutOf(500, 20)
	q := &offsetsRequest{layout: layout, asked: allOf(layout), which: logEnd}
	q.SetVersion(9)
	answer, request := offsetsAnswer(q, rand.New(rand.NewPCG(1, 2))), []byte(nil)
	b.ReportAllocs()
	for b.Loop() {
		request = q.AppendTo(request[:0])
		require.NoError(b, q.ResponseKind().ReadFrom(answer))
	}
}

func BenchmarkProducerTable(b *testing.B) {
	layout := layoutOf(1, 3)
	q, answer := newProducersRequest(layout, allOf(layout), nil), producersAnswer(20_000)
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, q.ResponseKind().ReadFrom(answer))
	}
}

// BenchmarkMetadata is a refresh of 10,000 partitions that changes nothing.
func BenchmarkMetadata(b *testing.B) {
	resp := kmsg.MetadataResponse{Version: 12}
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(500) {
		topic := kmsg.MetadataResponseTopic{Topic: new(fmt.Sprint("topic-", n)), TopicID: [16]byte{1}}
		for p := range int32(20) {
			replicas := []int32{p % 3, (p + 1) % 3, (p + 2) % 3}
			topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{Partition: p, Leader: p % 3, Replicas: replicas, ISR: replicas})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	c, answer := newCluster(nil, nil, func(string) bool { return true }), resp.AppendTo(nil)
	c.byID = map[int32]*broker{0: {}, 1: {}, 2: {}}
	b.ReportAllocs()
	for b.Loop() {
		reply := (&allTopicsRequest{kmsg.MetadataRequest{Version: 12}, c.metadata.known()}).ResponseKind().(*allTopicsReply)
		require.NoError(b, reply.ReadFrom(answer))
		c.adoptTopics(reply.topics, nil)
	}
}
