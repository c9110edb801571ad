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

func TestASlowBrokerCostsOnlyItsOwnPartitions(t *testing.T) {
	for _, delay := range []time.Duration{750 * time.Millisecond, 5 * time.Second} {
		t.Run(delay.String(), func(t *testing.T) {
			t.Parallel()
			cluster := heldCluster(t)
			exporter := watch(t, cluster)
			untilAllHeld(exporter)
			cluster.Delay(0, delay)
			for range 2 {
				page := exporter.Scrape() // It fails after the shipped timeout.
				require.True(t, page.Has(blocker, "topic", "t1", "cause", "ongoing"), page)
				require.True(t, page.Has(blocker, "topic", "t2", "cause", "ongoing"), page)
				require.True(t, page.Has(blocker, "topic", "t0", "cause", "unknown"), page)
				require.Zero(t, page.Value("broker_up", "broker", "0"))
			}
			cluster.Delay(0, 0)
			exporter.UntilSeries(blocker, "topic", "t0", "cause", "ongoing")
		})
	}
}

func TestAFailingExtraLeavesTheProbesAlone(t *testing.T) {
	cluster := heldCluster(t, withStateLog, kfake.SleepOutOfOrder())
	kafkatest.Answer(cluster, func(*kmsg.ListGroupsRequest) kmsg.Response {
		cluster.Server.SleepControl(func() { time.Sleep(3 * time.Second) })
		return nil
	})
	kafkatest.Answer(cluster, func(*kmsg.DescribeConfigsRequest) kmsg.Response {
		return &kmsg.DescribeConfigsResponse{Resources: []kmsg.DescribeConfigsResponseResource{{ErrorCode: kerr.ClusterAuthorizationFailed.Code}}}
	})
	page := untilAllHeld(watch(t, cluster))
	for collector, success := range map[string]float64{"groups": 0, "settings": 0, "offsets": 1, "transactions": 1} {
		require.Equal(t, success, page.Value("collector_success", "collector", collector), collector)
	}
	require.Equal(t, "settings", page.Label("collector", "collector_unavailable"))
}

type offsetAnswers = []kmsg.ListOffsetsResponseTopicPartition

func TestNonsensicalOffsetsAreUnreadable(t *testing.T) {
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(2, "t"))
	cluster.Plain("t", 0, 5)
	exporter := watch(t, cluster)
	exporter.Scrape()
	for name, answers := range map[string]offsetAnswers{
		"an LSO of -1":         {{Offset: -1}},
		"a repeated partition": {{Offset: 2}, {Offset: 5}, {Offset: 3}},
		"unknown partitions":   {{Partition: 7, Offset: 2}, {Partition: -1, Offset: 2}},
	} {
		cluster.Plain("t", 0, 1) // or its LSO would not be read
		stop := kafkatest.Answer(cluster, func(req *kmsg.ListOffsetsRequest) kmsg.Response {
			if req.IsolationLevel == 0 {
				return nil
			}
			return &kmsg.ListOffsetsResponse{Topics: []kmsg.ListOffsetsResponseTopic{
				{Topic: "t", Partitions: append(offsetAnswers{{Partition: 1}}, answers...)},
				{Topic: "unasked", Partitions: offsetAnswers{{Offset: 1}}},
			}}
		})
		page := exporter.Scrape()
		require.Equal(t, "0", page.Label("partition", "partition_unreadable"), name)
		require.False(t, page.Has("partition_gap_offsets") || page.Has("topic_produced_offsets_total"), name)
		require.Zero(t, page.Value("collector_success", "collector", "offsets"), name)
		stop()
	}
	require.EqualValues(t, 3, exporter.Scrape().Value("topic_produced_offsets_total"), "no nonsense was counted")
}

func TestARecordCaughtBeforeItsHighWatermarkIsNoGap(t *testing.T) {
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(1, "t"))
	cluster.Plain("t", 0, 5)
	exporter := watch(t, cluster)
	for _, lagging := range []int{1, 2} { // the LSO alone, or the HW too
		cluster.Plain("t", 0, 1)
		stop := kafkatest.Answer(cluster, func(req *kmsg.ListOffsetsRequest) kmsg.Response {
			if req.ReplicaID != -1 || lagging == 0 {
				return nil
			}
			lagging--
			return &kmsg.ListOffsetsResponse{Topics: []kmsg.ListOffsetsResponseTopic{{Topic: "t", Partitions: offsetAnswers{{Offset: 4}}}}}
		})
		page := exporter.Scrape()
		require.False(t, page.Has("partition_gap_offsets"), page)
		require.Zero(t, page.Value("unreadable_partitions"))
		stop()
	}
}

func TestTheHighWatermarkStandsInForARefusedLogEnd(t *testing.T) {
	cluster := heldCluster(t)
	kafkatest.Answer(cluster, func(req *kmsg.ListOffsetsRequest) kmsg.Response {
		if req.ReplicaID == -1 {
			return nil
		}
		return &kmsg.ListOffsetsResponse{Topics: []kmsg.ListOffsetsResponseTopic{
			{Topic: req.Topics[0].Topic, Partitions: offsetAnswers{{ErrorCode: kerr.InvalidRequest.Code}}},
		}}
	})
	page := watch(t, cluster).Scrape()
	require.EqualValues(t, 1, page.Value("partition_gap_offsets", "topic", "t1"))
	require.EqualValues(t, 1, page.Value("collector_success", "collector", "offsets"))
}

func TestALeaderMoveCostsNoScrape(t *testing.T) {
	cluster := heldCluster(t)
	exporter := watch(t, cluster)
	exporter.Scrape()
	require.NoError(t, cluster.Server.MoveTopicPartition("t0", 0, 2))
	page := exporter.Scrape()
	require.Zero(t, page.Value("unreadable_partitions"))
	require.EqualValues(t, 1, page.Value("collector_success", "collector", "offsets"))
}

func TestStaleMetadataDoesNotOverwriteNewer(t *testing.T) {
	cluster := heldCluster(t)
	stale, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), cluster.Client())
	require.NoError(t, err)
	require.NoError(t, cluster.Server.MoveTopicPartition("t0", 0, 2))
	exporter := watch(t, cluster)
	exporter.Scrape()

	kafkatest.Answer(cluster, func(*kmsg.MetadataRequest) kmsg.Response { return new(*stale) })
	require.NoError(t, cluster.Server.MoveTopicPartition("t1", 0, 2)) // to force a refresh
	require.Equal(t, "t1", exporter.Scrape().Label("topic", "partition_unreadable"))
}

// metadataFrom answers the requests that it applies to with the cluster's metadata, changed.
func metadataFrom(t *testing.T, cluster *kafkatest.Fake, applies func(*kmsg.MetadataRequest) bool, change func(*kmsg.MetadataResponse)) {
	all, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), cluster.Client())
	require.NoError(t, err)
	change(all)
	kafkatest.Answer(cluster, func(req *kmsg.MetadataRequest) kmsg.Response {
		if !applies(req) {
			return nil
		}
		resp := *all
		if req.Topics != nil {
			resp.Topics = nil
		}
		for _, asked := range req.Topics {
			answer := kmsg.MetadataResponseTopic{Topic: asked.Topic, ErrorCode: kerr.UnknownTopicOrPartition.Code}
			for _, topic := range all.Topics {
				if *topic.Topic == *asked.Topic {
					answer = topic
				}
			}
			resp.Topics = append(resp.Topics, answer)
		}
		return &resp
	})
}

func TestADeposedLeaderThatDoesNotKnowItProvesNoHang(t *testing.T) {
	cluster := heldCluster(t, withStateLog)
	forgetTransactions(cluster)
	metadataFrom(t, cluster, func(req *kmsg.MetadataRequest) bool { return req.Topics != nil && cluster.Server.CurrentNode() == 2 },
		func(resp *kmsg.MetadataResponse) {
			for _, topic := range resp.Topics {
				if *topic.Topic == "t0" {
					topic.Partitions[0].Leader = 2
					topic.Partitions[0].LeaderEpoch++
				}
			}
		})
	page := watch(t, cluster).UntilSeries(blocker, "topic", "t1", "cause", "hanging")
	require.Equal(t, "unknown", page.Label("cause", blocker, "topic", "t0"))
}

func TestAnOfflineCoordinatorIsNotAnEmptyOne(t *testing.T) {
	for topic, collector := range map[string]string{"__consumer_offsets": "groups", "__transaction_state": "transactions"} {
		cluster := heldCluster(t)
		metadataFrom(t, cluster, func(*kmsg.MetadataRequest) bool { return true }, func(resp *kmsg.MetadataResponse) {
			resp.Topics = append(resp.Topics, kmsg.MetadataResponseTopic{Topic: &topic, Partitions: []kmsg.MetadataResponseTopicPartition{{Leader: -1}}})
		})
		require.Zero(t, watch(t, cluster, "--topic.exclude=^__").Scrape().Value("collector_success", "collector", collector))
	}
}

func TestAHeavyRequestThatTimesOutLeavesItsBrokerUp(t *testing.T) {
	for _, heavy := range []kmsg.Key{kmsg.DescribeProducers, kmsg.ListTransactions} {
		t.Run(heavy.Name(), func(t *testing.T) {
			t.Parallel()
			cluster := heldCluster(t, kfake.SleepOutOfOrder())
			exporter := watch(t, cluster)
			untilAllHeld(exporter)
			kafkatest.Answer(cluster, func(req kmsg.Request) kmsg.Response {
				if req.Key() == int16(heavy) {
					cluster.Server.SleepControl(func() { time.Sleep(3 * time.Second) })
				}
				return nil
			})
			var page exportertest.Page
			for range 4 {
				page = exporter.Scrape()
				require.Len(t, page.Find(blocker, "cause", "ongoing"), 3)
				require.EqualValues(t, 1, page.Value("up"))
			}
			listed := heavy != kmsg.ListTransactions
			require.Equal(t, listed, page.Value("collector_success", "collector", "transactions") == 1, "the failure stands between listings")
			require.Equal(t, listed, page.Has("open_transactions"))
		})
	}
}
