//go:build bench

package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

type activeProducer = kmsg.DescribeProducersResponseTopicPartitionActiveProducer

// TestHugeTables has a dead job on 90 partitions with 100,000 past producers each, which others go on writing to, and a hang elsewhere.
func TestHugeTables(t *testing.T) {
	const partitions, past = 90, 100_000
	cluster := kafkatest.StartFake(t, 3, kfake.SeedTopics(partitions, "topic-00000"), kfake.SeedTopics(1, "other", snapshot.StateTopic))
	dead, hung := cluster.Producer("dead-0", time.Minute*5), cluster.Producer("hung-0", 15*time.Minute)
	for p := range int32(partitions) {
		dead.Open("topic-00000", p)
		cluster.Plain("topic-00000", p, past) // A log has at least as many offsets as producers.
	}
	hung.Open("other", 0)
	shape{topics: 1, partitions: partitions}.write(t, cluster.Stage, 1)

	table := []activeProducer{{ProducerID: dead.ProducerID}}
	for n := range past {
		table = append(table, activeProducer{ProducerID: int64(n), CurrentTxnStartOffset: -1})
	}
	tables := map[string][]activeProducer{"topic-00000": table, "other": {{ProducerID: 1 << 40}}}
	kafkatest.Answer(cluster, func(req *kmsg.DescribeProducersRequest) kmsg.Response {
		resp := &kmsg.DescribeProducersResponse{}
		for _, asked := range req.Topics {
			topic := kmsg.DescribeProducersResponseTopic{Topic: asked.Topic}
			for _, p := range asked.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.DescribeProducersResponseTopicPartition{Partition: p, ActiveProducers: tables[asked.Topic]})
			}
			resp.Topics = append(resp.Topics, topic)
		}
		return resp
	})
	kafkatest.Answer(cluster, func(*kmsg.DescribeACLsRequest) kmsg.Response {
		return &kmsg.DescribeACLsResponse{ErrorCode: kerr.SecurityDisabled.Code}
	})
	kafkatest.Answer(cluster, func(req *kmsg.DescribeTransactionsRequest) kmsg.Response {
		if len(req.TransactionalIDs) == 1 && len(req.TransactionalIDs[0]) > len("kafka_txn_exporter") { // a made-up id
			return &kmsg.DescribeTransactionsResponse{TransactionStates: []kmsg.DescribeTransactionsResponseTransactionState{
				{TransactionalID: req.TransactionalIDs[0], ErrorCode: kerr.TransactionalIDNotFound.Code},
			}}
		}
		return nil
	})

	exporter := exportertest.Start(t, "--kafka.server="+cluster.Servers())
	var proven, silent int
	var slowest time.Duration
	for scrape := 1; scrape <= 24; scrape++ {
		start := time.Now()
		page := exporter.Scrape()
		slowest = max(slowest, time.Since(start))
		if proven == 0 && page.Has("partition_blocker_info", "topic", "other", "cause", "hanging") {
			proven = scrape
		}
		if isSilent := page.Has("partition_blocker_pause_seconds", "application", "dead"); !isSilent {
			silent = 0
		} else if silent == 0 {
			silent = scrape
		}
		time.Sleep(5*time.Second - time.Since(start))
	}
	peak := peakMiB(t, exporter.Process)
	t.Logf("the hang was proven in scrape %d, and the dead job silent from scrape %d on; the slowest took %v, and the peak was %.0f MiB", proven, silent, slowest, peak)
	require.Equal(t, 2, proven)
	require.Positive(t, silent)
	require.Less(t, peak, 200.0)
}
