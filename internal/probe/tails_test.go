package probe

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// pastProducers have ended their transactions, one each millisecond, and are in no order.
func pastProducers(count int64) (table []kmsg.DescribeProducersResponseTopicPartitionActiveProducer) {
	for id := range count {
		table = append(table, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
			ProducerID: id, ProducerEpoch: 3, LastSequence: -1, LastTimestamp: 1 + id*7919%count, CurrentTxnStartOffset: -1,
		})
	}
	return table
}

// The first partition is small, so that nothing warns of the others.
func TestHugeTablesOfProducersAreReadOneAtATime(t *testing.T) {
	const partitions, producers = 90, 100_000
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(partitions, "t"))
	_, collect := probeOf(t, cluster, func(conn Conn) Conn { return conn })
	collect(snapshot.GroupFocus{})
	var served atomic.Int64
	table := pastProducers(producers)
	kafkatest.Answer(cluster, func(req *kmsg.DescribeProducersRequest) kmsg.Response {
		resp := req.ResponseKind().(*kmsg.DescribeProducersResponse)
		resp.Topics = []kmsg.DescribeProducersResponseTopic{{Topic: "t"}}
		for _, p := range req.Topics[0].Partitions {
			served.Add(1)
			resp.Topics[0].Partitions = append(resp.Topics[0].Partitions, kmsg.DescribeProducersResponseTopicPartition{
				Partition: p, ActiveProducers: table[:min(p, 1)*producers],
			})
		}
		return resp
	})
	var focus snapshot.GroupFocus
	for p := range int32(partitions) {
		focus.Tails = append(focus.Tails, snapshot.TailQuery{Partition: snapshot.Partition{Topic: "t", Number: p}})
	}
	snap := collect(focus)
	require.Empty(t, snap.Problems)
	require.Len(t, snap.Tails, 2, "the rest wait for a later collection")
	require.Equal(t, producers, snap.Tails[1].Transactional)
	require.EqualValues(t, producers, snap.Tails[1].LatestMarker)
	require.LessOrEqual(t, served.Load(), int64(10))
}

func TestATailKeepsOnlyTheLatestMarkersOfItsTable(t *testing.T) {
	table := pastProducers(100_000)
	table[1].CoordinatorEpoch, table[2].CurrentTxnStartOffset = -1, 5
	resp := kmsg.DescribeProducersResponse{Topics: []kmsg.DescribeProducersResponseTopic{{
		Topic: "t", Partitions: []kmsg.DescribeProducersResponseTopicPartition{{ActiveProducers: table}},
	}}}
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(1, "t"))
	_, collect := probeOf(t, cluster, func(conn Conn) Conn { return conn })
	reply := tailsReply{request: newProducersRequest(collect(snapshot.GroupFocus{}).Layout, []snapshot.Index{0}, nil)}
	require.NoError(t, reply.ReadFrom(resp.AppendTo(nil)))

	got := reply.tables[0]
	require.Equal(t, tailTable{open: true, count: 100_000, transactional: 99_999, markers: got.markers}, *got)
	require.Len(t, got.markers, longestRun+1)
	require.Less(t, cap(got.markers), 4*longestRun)
	for n, marker := range got.markers {
		require.Equal(t, producerEntry{ProducerID: marker.ProducerID, LastTimestamp: int64(100_000 - n), ProducerEpoch: 3, LastSequence: -1, start: -1}, marker)
		require.Equal(t, table[marker.ProducerID].LastTimestamp, marker.LastTimestamp)
	}
}
