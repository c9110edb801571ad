package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

func TestOneRefusedTopicAmongQuietOnesClosesNoGround(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(1, "open", "secret"), withStateLog)
	kafkatest.Answer(cluster, func(req *kmsg.DescribeProducersRequest) kmsg.Response {
		resp := &kmsg.DescribeProducersResponse{}
		for _, asked := range req.Topics {
			topic := kmsg.DescribeProducersResponseTopic{Topic: asked.Topic}
			for _, number := range asked.Partitions {
				answer := kmsg.DescribeProducersResponseTopicPartition{Partition: number}
				if asked.Topic == "secret" {
					answer.ErrorCode = kerr.TopicAuthorizationFailed.Code
				}
				topic.Partitions = append(topic.Partitions, answer)
			}
			resp.Topics = append(resp.Topics, topic)
		}
		return resp
	})
	watch(t, cluster, "--audit.interval=1ms").For(2*time.Second, func(page exportertest.Page) {
		require.EqualValues(t, 1, page.Value("hang_proof_available", "ground", "disowned"))
	})
}
