//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestThreeNodes(t *testing.T) {
	// A long session keeps a frozen node in the in-sync sets for as long as a test needs.
	cluster := kafkatest.Start(t, kafkatest.Options{Nodes: 3, Properties: map[string]string{"broker.session.timeout.ms": "20000"}})
	alone(t, cluster, "healthy traffic", func(s scene) { healthyTraffic(s, false) })
	alone(t, cluster, "safe settings", safeSettings)
	alone(t, cluster, "leaders move under a hang", leadersMoveUnderHang)
	alone(t, cluster, "a frozen follower", frozenFollower)
	alone(t, cluster, "no quorum", noQuorum)
	alone(t, cluster, "the bootstrap broker is killed", bootstrapKilled)
	alone(t, cluster, "a leaderless state partition", leaderlessStatePartition)

	stranger := kafkatest.Start(t, kafkatest.Options{ID: "c29tZWJvZHlfZWxzZV9fXw"})
	alone(t, cluster, "one address is reused", func(s scene) { oneAddressReused(s, stranger) })
	alone(t, stranger, "the only address is reused", func(s scene) { onlyAddressReused(s, cluster) })
}

func safeSettings(s scene) {
	s.Topic(s.topic, 1)
	s.SetTopicConfig(s.topic, "min.insync.replicas", "2")
	producer := s.Producer(s.id("producer"), time.Minute)
	producer.Open(s.topic, 0)
	defer producer.Commit()
	page := s.watch("--audit.interval=1s").Until(10*time.Second, func(page exportertest.Page) bool {
		return len(page.Find("unsafe_setting_info")) == 1
	})
	require.Equal(s, snapshot.PartitionVerification, page.Label("setting", "unsafe_setting_info"), "the test cluster turns only this off")
}

// whileScraping makes a change, and meanwhile has every page checked.
func whileScraping(exporter *exportertest.Exporter, change func(), check func(exportertest.Page)) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		change()
	}()
	defer func() { <-done }()
	for {
		check(exporter.Scrape())
		select {
		case <-done:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func leadersMoveUnderHang(s scene) {
	s.TopicOn(s.topic, 0, 1, 2)
	s.CreateStateLog()
	producer, start := s.Hang(s.topic, 0)
	defer producer.ForceAbort(s.topic, 0)
	exporter := s.watch()
	held := exporter.UntilSeries(blocker, "cause", "hanging").Value("partition_gap_duration_seconds")
	whileScraping(exporter, func() {
		s.Move(s.topic, 0, 1, 2, 0)
		s.Move(snapshot.StateTopic, 0, 2, 0, 1)
		s.Move(snapshot.StateTopic, 0, 0, 1, 2)
		s.Move(s.topic, 0, 2, 0, 1)
	}, func(page exportertest.Page) {
		require.Equal(s, text(start), page.Label("start_offset", blocker))
		require.GreaterOrEqual(s, page.Value("partition_gap_duration_seconds"), held)
		held = page.Value("partition_gap_duration_seconds")
	})
	exporter.UntilSeries(blocker, "cause", "hanging")
}

func frozenFollower(s scene) {
	s.TopicOn(s.topic, 0, 1, 2)
	producer := s.Producer(s.id("producer"), time.Minute)
	producer.Open(s.topic, 0)
	exporter := s.watch()
	exporter.UntilSeries(blocker, "cause", "ongoing")

	s.cluster.Nodes[2].Freeze()
	s.Unreplicated(0, s.topic, 5)
	require.True(s, exporter.Scrape().Has(blocker, "cause", "replication"), "the very first scrape blames no transaction")
	page := exporter.UntilSeries("partition_replica_unreadable", "broker", "2")
	require.False(s, page.Has("partition_replica_lag_offsets", "broker", "2"), "a frozen replica's position is unknown")
	require.Zero(s, page.Value("partition_replica_lag_offsets", "broker", "1"))
	require.Zero(s, page.Value("broker_up", "broker", "2"))
	require.EqualValues(s, 1, page.Value("partition_high_watermark"))
	require.EqualValues(s, 6, page.Value("partition_log_end_offset"))
	require.Positive(s, page.Value("partition_replication_stall_seconds"))

	s.cluster.Nodes[2].Thaw()
	exporter.UntilSeries(blocker, "cause", "ongoing")
	producer.Commit()
	untilAllWell(exporter)
}

func untilAllWell(exporter *exportertest.Exporter) {
	exporter.Until(time.Minute, func(page exportertest.Page) bool {
		return allOnes(page, "collector_success") && allOnes(page, "broker_up") &&
			len(page.Find("broker_up")) == 3 && !page.Has("partition_gap_offsets") && page.Value("unreadable_partitions") == 0
	})
}

func noQuorum(s scene) {
	elsewhere := s.id("elsewhere")
	s.TopicOn(s.topic, 0, 1, 2)
	s.TopicOn(elsewhere, 1, 2, 0)
	s.Unreplicated(0, s.topic, 3)
	exporter := s.watch("--audit.interval=1s")
	untilAllWell(exporter)
	require.EqualValues(s, 2, exporter.Scrape().Value("watched_partitions"))

	s.cluster.Nodes[1].Freeze()
	s.cluster.Nodes[2].Freeze()
	var slowest time.Duration
	for n := range 6 {
		s.Unreplicated(0, s.topic, 2)
		start := time.Now()
		page := exporter.Scrape() // It fails after the shipped timeout.
		slowest = max(slowest, time.Since(start))
		require.EqualValues(s, 3, page.Value("partition_high_watermark"))
		require.EqualValues(s, 5+2*n, page.Value("partition_log_end_offset"))
		require.EqualValues(s, 1, page.Value("up"))
		require.True(s, page.Has("partition_unreadable", "topic", elsewhere))
		require.False(s, page.Has("topic_produced_offsets_total", "topic", elsewhere))
		time.Sleep(time.Second)
	}
	s.Logf("the slowest scrape took %s", slowest)
	require.True(s, exporter.Scrape().Has(blocker, "cause", "replication"))

	s.cluster.Nodes[1].Thaw()
	s.cluster.Nodes[2].Thaw()
	untilAllWell(exporter)
}

func bootstrapKilled(s scene) {
	lost := s.id("lost")
	s.TopicOn(s.topic, 1)
	s.TopicOn(lost, 0)
	producer := s.Producer(s.id("producer"), 5*time.Minute)
	producer.Open(s.topic, 0)
	producer.Open(lost, 0)
	exporter := exportertest.Start(s, "--kafka.server="+s.Addrs[0], "--topic.filter=^"+s.topic)
	exporter.UntilSeries(blocker, "topic", lost, "cause", "ongoing")

	s.cluster.Nodes[0].Kill()
	exporter.For(3*time.Second, func(page exportertest.Page) {
		requireNoHang(s, page)
		require.EqualValues(s, 1, page.Value("partition_gap_offsets", "topic", s.topic))
		require.EqualValues(s, 1, page.Value("unreadable_partitions"))
		require.True(s, page.Has(blocker, "topic", lost, "cause", "unknown", "transactional_id", producer.ID))
		require.EqualValues(s, 300, page.Value("partition_blocker_timeout_seconds", "topic", lost))
		require.False(s, page.Has("partition_gap_offsets", "topic", lost))
	})
	require.Equal(s, 1, strings.Count(exporter.Output(), "connection refused"), "a cause is logged once:\n%s", exporter.Output())

	s.cluster.Nodes[0].Restart()
	exporter.UntilSeries(blocker, "topic", lost, "cause", "ongoing")
	producer.Commit()
	untilAllWell(exporter)
}

// TestStateLog takes away the only coordinator of a live transaction, whose state log has one replica.
func TestStateLog(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.Options{Nodes: 3, Properties: map[string]string{
		"transaction.state.log.replication.factor": "1", "transaction.state.log.min.isr": "1", "transaction.state.log.num.partitions": "1",
	}})
	alone(t, cluster, "live", func(s scene) {
		s.TopicOn(s.topic, 0)
		producer := s.Producer(s.id("producer"), 10*time.Minute)
		producer.Open(s.topic, 0)
		s.Move(snapshot.StateTopic, 0, 1)
		lengthenStateLog(s)
		exporter := s.watch()
		exporter.UntilSeries(blocker, "cause", "ongoing")
		neverHanging := func(page exportertest.Page) { requireNoHang(s, page) }

		coordinator := int32(1)
		for moves := 0; !strings.Contains(exporter.Output(), "COORDINATOR_LOAD_IN_PROGRESS"); moves++ {
			require.Less(s, moves, 10, "no scrape met a loading coordinator")
			coordinator = 3 - coordinator
			whileScraping(exporter, func() {
				s.Move(snapshot.StateTopic, 0, coordinator)
				producer.AwaitState("Ongoing")
			}, neverHanging)
		}

		// After a clean stop no listing shows an error: the coordinator is just missing.
		whileScraping(exporter, func() { cluster.Nodes[coordinator].Stop() }, neverHanging)
		exporter.Until(30*time.Second, func(page exportertest.Page) bool { return len(page.Find("broker_up")) == 2 })
		for _, watcher := range []*exportertest.Exporter{exporter, s.watch()} {
			watcher.UntilSeries(blocker, "cause", "unknown")
			watcher.For(3*time.Second, func(page exportertest.Page) {
				require.Equal(s, "unknown", page.Label("cause", blocker))
				require.Zero(s, page.Value("collector_success", "collector", "transactions"))
			})
		}
		require.True(s, exporter.Scrape().Has("transaction_age_seconds"), "an unseen transaction is not forgotten")

		whileScraping(exporter, cluster.Nodes[coordinator].Restart, neverHanging)
		exporter.UntilSeries(blocker, "cause", "ongoing")
	})
}

// lengthenStateLog makes a coordinator take long enough to load for a scrape to meet it.
func lengthenStateLog(s scene) {
	var writers sync.WaitGroup
	for writer := range 4 {
		client := s.Client()
		writers.Go(func() {
			for n := range 500 {
				req := kmsg.NewPtrInitProducerIDRequest()
				req.TransactionalID, req.TransactionTimeoutMillis = new(fmt.Sprint("filler-", writer, "-", n)), 1000
				if _, err := req.RequestWith(context.Background(), client); err != nil {
					s.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
}
