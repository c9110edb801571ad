//go:build e2e

package e2e

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

const unreadAge = "consumergroup_oldest_unread_age_seconds"

func lagIsSplit(s scene) {
	s.Topic(s.topic, 2)
	s.Plain(s.topic, 0, 10)
	s.Plain(s.topic, 1, 50) // No group commits here, so it is in no lag.
	s.Producer(s.id("producer"), time.Minute).Open(s.topic, 0)
	s.Plain(s.topic, 0, 4)
	s.Commit(s.id("flink"), s.topic, 0, 3)
	s.Commit(s.id("above"), s.topic, 0, 12)
	s.Commit(s.id("beyond"), s.topic, 0, 99)
	want := map[string][2]float64{"flink": {7, 5}, "above": {0, 3}, "beyond": {0, 0}, "classic": {0, 5}}
	s.Consume(s.id("classic"), s.topic, kafkatest.ReadCommitted)
	if kafkatest.Major() >= 4 {
		want["kip848"] = want["classic"]
		s.Consume(s.id("kip848"), s.topic, kafkatest.ReadCommitted, kgo.ServerSideBalancer())
	}

	exporter := s.watch()
	for group, lag := range want {
		labels := []string{"consumergroup", s.id(group)}
		exporter.Until(30*time.Second, func(page exportertest.Page) bool {
			return page.Has("consumergroup_withheld_offsets", labels...) &&
				[2]float64{page.Value("consumergroup_readable_lag_offsets", labels...), page.Value("consumergroup_withheld_offsets", labels...)} == lag
		})
	}
	page := exporter.UntilSeries("partition_waiting_group_info", "consumergroup", s.id("flink"))
	require.True(s, page.Has("partition_waiting_group_info", "consumergroup", s.id("classic")))
	require.False(s, page.Has("partition_waiting_group_info", "consumergroup", s.id("beyond")))
	require.True(s, page.Has("consumergroup_oldest_unread_is_lower_bound", "consumergroup", s.id("flink")))
	if kafkatest.Major() >= 4 {
		groups, err := s.Admin.ListGroupsByType(context.Background(), []string{"consumer"})
		require.NoError(s, err)
		require.Contains(s, groups, s.id("kip848"), "the group must really use the new protocol")
	}
}

func pausedConsumer(s scene) {
	const interval = 2 * time.Second
	s.Topic(s.topic, 1)
	s.RunPlain(s.topic, 20*time.Millisecond)
	consumer := s.Consume(s.id("group"), s.topic)
	exporter := s.watch()
	exporter.Until(30*time.Second, func(page exportertest.Page) bool {
		return page.Has(unreadAge) && !page.Has("consumergroup_oldest_unread_is_lower_bound")
	})
	time.Sleep(interval / 2)
	consumer.Stop()
	paused, worst := time.Now(), 0.0
	for n := range 10 {
		time.Sleep(interval)
		page, truth := exporter.Scrape(), time.Since(paused).Seconds()
		age := unreadAge
		if n < 2 && !page.Has(unreadAge) { // The log of a group that was caught up has yet to be examined.
			age = "consumergroup_unsettled_age_seconds"
		}
		require.InDelta(s, truth, page.Value(age), interval.Seconds())
		worst = max(worst, truth-page.Value(age), page.Value(age)-truth)
	}
	s.Logf("the age was at worst %.2f s off", worst)
}

// The exporter starts after the last transaction, so only the partition's producers can show that it is transactional.
func behindByMarkers(s scene) {
	s.Topic(s.topic, 1)
	producer := s.Producer(s.id("producer"), time.Minute)
	producer.Open(s.topic, 0)
	producer.Commit()
	producer.AwaitState("CompleteCommit")
	s.Commit(s.id("group"), s.topic, 0, 1)
	exporter := s.watch()
	exporter.Scrape()
	exporter.For(3*time.Second, func(page exportertest.Page) {
		require.EqualValues(s, 1, page.Value("consumergroup_readable_lag_offsets"))
		require.Zero(s, page.Value(unreadAge))
	})

	written := time.Now()
	s.Plain(s.topic, 0, 20)
	age := waited(exporter, unreadAge, 1).Value(unreadAge)
	require.Less(s, age, time.Since(written).Seconds()+1, "new records do not inherit the marker's age")
}

func resetDuringHang(s scene) {
	s.Topic(s.topic, 1)
	s.Plain(s.topic, 0, 5)
	s.Hang(s.topic, 0)
	s.Commit(s.id("group"), s.topic, 0, 5)
	exporter := s.watch()
	exporter.UntilSeries(blocker, "cause", "hanging")
	for range 3 {
		s.Commit(s.id("group"), s.topic, 0, s.Plain(s.topic, 0, 5))
		exporter.Scrape()
	}
	s.Consume(s.id("group"), s.topic, kafkatest.ReadCommitted)
	s.RunPlain(s.topic, 50*time.Millisecond)
	exporter.For(4*time.Second, func(page exportertest.Page) {
		require.False(s, page.Has("consumergroup_reads_uncommitted"))
	})
}

func dirtyReader(length time.Duration) func(scene) {
	return func(s scene) {
		s.Topic(s.topic, 1)
		s.Run(kafkatest.Job{ID: s.id("producer"), Topic: s.topic, Open: length, WriteEvery: length / 10, AbortEvery: 2})
		s.Consume(s.id("dirty"), s.topic)
		s.Consume(s.id("clean"), s.topic, kafkatest.ReadCommitted)
		exporter, start := s.watch(), time.Now()
		page := exporter.Scrape()
		for !page.Has("consumergroup_reads_uncommitted") {
			require.Less(s, time.Since(start), time.Minute)
			time.Sleep(5 * time.Second) // the shipped interval
			page = exporter.Scrape()
		}
		s.Logf("flagged after %.0f s", time.Since(start).Seconds())
		for range 1000 {
			require.Equal(s, s.id("dirty"), exporter.Scrape().Label("consumergroup", "consumergroup_reads_uncommitted"))
		}
	}
}

func unsafeSettings(s scene) {
	shared, plain := s.id("shared"), s.id("plain")
	s.Topic(shared, 1)
	s.Topic(plain, 1)
	s.SetTopicConfig(shared, "min.insync.replicas", "1")
	s.Producer(s.id("producer"), time.Minute).Open(shared, 0)
	s.RunPlain(shared, 100*time.Millisecond)
	s.RunPlain(plain, 100*time.Millisecond)
	page := s.watch().UntilSeries("unsafe_setting_info", "setting", "mixed_producers")
	var found []string
	for _, series := range page.Find("unsafe_setting_info") {
		found = append(found, string(series.Metric["setting"]+" "+series.Metric["topic"]))
	}
	require.ElementsMatch(s, []string{
		"transaction.state.log.replication.factor ", "transaction.state.log.min.isr ", "transaction.partition.verification.enable ",
		"min.insync.replicas " + shared, "mixed_producers " + shared,
	}, found)
}
