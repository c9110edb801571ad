package probe

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// sizedTables answers DescribeProducers with so many producers on each partition of a topic.
type sizedTables struct {
	Conn
	sizes map[string]int
}

func (c sizedTables) Request(_ context.Context, req kmsg.Request) (kmsg.Response, error) {
	q, resp := req.(*producersRequest), kmsg.DescribeProducersResponse{}
	for _, asked := range q.Topics {
		topic := kmsg.DescribeProducersResponseTopic{Topic: asked.Topic}
		for _, p := range asked.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.DescribeProducersResponseTopicPartition{
				Partition: p, ActiveProducers: make([]kmsg.DescribeProducersResponseTopicPartitionActiveProducer, c.sizes[asked.Topic]),
			})
		}
		resp.Topics = append(resp.Topics, topic)
	}
	encoded, reply := resp.AppendTo(nil), q.ResponseKind()
	if size := int64(len(encoded)); size > q.MaxReplyBytes() {
		return nil, kafka.ReplyTooLargeError{Size: size, Limit: q.MaxReplyBytes()}
	}
	return reply, reply.ReadFrom(encoded)
}

func TestASmallTableIsReadThoughItsFirstBatchWasTooLarge(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	c := newCluster(nil, func(string, string) Conn { return sizedTables{sizes: map[string]int{"topic-0": 110_000, "topic-1": 1}} }, nil)
	c.byID = map[int32]*broker{0: c.newBroker(0, "")}
	c.budget.reset(ctx)
	snap := &snapshot.Snapshot{Layout: layoutOf(2, 10)}
	var wants []want
	for _, i := range allOf(snap.Layout) {
		snap.Offsets = append(snap.Offsets, snapshot.Offsets{LEO: 1_000_000, Readable: true})
		if wants = append(wants, want{i, needSilence}); i >= 10 {
			wants[i].need = needName
		}
	}

	read, err := (&producerReader{cluster: c, tables: tables{}}).describe(ctx, snap, wants)
	require.NoError(t, err)
	require.NotEmpty(t, read.putOff)
	for _, w := range read.putOff {
		require.Equal(t, needSilence, w.need, "only large ones wait")
	}
}
