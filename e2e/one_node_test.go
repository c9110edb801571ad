//go:build e2e

package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestOneNode(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.Options{Properties: map[string]string{
		"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
	}})
	alone(t, cluster, "scraping creates no topic", scrapingCreatesNoTopic)
	alone(t, cluster, "a hang before any transaction", hangWithNoStateLog)
	cluster.CreateStateLog()
	alone(t, cluster, "proven in two scrapes", provenInTwoScrapes)
	together(t, cluster, map[string]func(scene){
		"a write after its abort":      writeAfterAbort,
		"an unknown producer":          unknownProducer,
		"records deleted under a hang": recordsDeletedUnderHang,
		"a hang on the offsets topic":  hangOnOffsetsTopic,
		"a commit that never ends":     commitNeverEnds,
		"a crashed producer":           crashedProducer,
		"two open transactions":        twoOpenTransactions,
		"the first scrape":             firstScrape,
		"outcomes":                     outcomes,
		"a topic created again":        topicCreatedAgain,
		"lag":                          lagIsSplit,
		"a paused consumer":            pausedConsumer,
		"behind by markers only":       behindByMarkers,
		"a reset during a hang":        resetDuringHang,
		"dirty reader, 20 s":           dirtyReader(20 * time.Second),
		"dirty reader, 200 ms":         dirtyReader(200 * time.Millisecond),
		"unsafe settings":              unsafeSettings,
	})
	alone(t, cluster, "healthy traffic", func(s scene) { healthyTraffic(s, true) })
}

func scrapingCreatesNoTopic(s scene) {
	exporter := exportertest.Start(s, "--kafka.server="+s.Servers(), "--audit.interval=1ms")
	exporter.For(2*time.Second, func(page exportertest.Page) {
		for _, success := range page.Find("collector_success") {
			if success.Metric["collector"] != "hang_proof" { // It has no state log yet.
				require.EqualValues(s, 1, success.Value, "%s\n%s", success, exporter.Output())
			}
		}
		require.Equal(s, "unsupported", page.Label("reason", "collector_unavailable", "collector", "hang_proof"))
	})
	topics, err := s.Admin.ListTopicsWithInternal(context.Background())
	require.NoError(s, err)
	require.Empty(s, topics)
	groups, err := s.Admin.ListGroups(context.Background())
	require.NoError(s, err)
	require.Empty(s, groups)
}

// Kafka's own tool must agree on a hang, and its abort must work with the exported values.
func writeAfterAbort(s scene) {
	s.Topic(s.topic, 2)
	s.Plain(s.topic, 0, 7)
	producer, start := s.HangWithID(s.id("late"), time.Minute, s.topic, 0)
	exporter := s.watch()
	hang := []string{"cause", "hanging", "partition", "0", "transactional_id", producer.ID, "producer_id", text(producer.ProducerID), "start_offset", text(start)}
	exporter.UntilSeries(blocker, hang...)

	producer.Open(s.topic, 1)
	page := exporter.UntilSeries(blocker, "partition", "1", "cause", "ongoing")
	require.True(s, page.Has(blocker, hang...), "it still hangs while its id is Ongoing elsewhere")
	require.False(s, page.Has("partition_blocker_timeout_seconds", "partition", "0"), "no timeout will end it")

	found := s.cluster.Transactions("find-hanging", "--topic", s.topic, "--max-transaction-timeout", "0")
	require.Regexp(s, s.topic+`\s+0\s+`+text(producer.ProducerID)+`\s+\d+\s+\d+\s+`+text(start)+`\s`, found)
	require.NotRegexp(s, s.topic+`\s+1\s`, found)
	s.cluster.Transactions("abort", "--topic", s.topic, "--partition", "0", "--start-offset", page.Label("start_offset", blocker, hang...))
	require.False(s, exporter.Scrape().Has("partition_gap_offsets", "partition", "0"))
}

func unknownProducer(s scene) {
	s.Topic(s.topic, 15)
	_, start := s.Hang(s.topic, 11)
	s.Run(kafkatest.Job{ID: s.id("busy"), Topic: s.topic, Partitions: []int32{0, 5, 11, 14}, Open: 50 * time.Millisecond})
	exporter := s.watch()
	exporter.UntilSeries(blocker, "cause", "hanging")
	exporter.For(3*time.Second, func(page exportertest.Page) {
		require.Len(s, page.Find(blocker, "cause", "hanging"), 1)
		require.True(s, page.Has(blocker, "cause", "hanging", "partition", "11", "transactional_id", "", "start_offset", text(start)))
	})
}

func recordsDeletedUnderHang(s scene) {
	s.Topic(s.topic, 1)
	s.Hang(s.topic, 0)
	// The LSO goes to the start of a batch.
	ends := []int64{s.Plain(s.topic, 0, 4), s.Plain(s.topic, 0, 7), s.Plain(s.topic, 0, 9)}
	exporter := s.watch()
	held := exporter.UntilSeries(blocker, "cause", "hanging").Value("partition_gap_duration_seconds")
	for _, to := range ends { // The last leaves no gap at all.
		s.DeleteRecords(s.topic, 0, to)
		page := exporter.Scrape()
		require.EqualValues(s, to, page.Value("partition_last_stable_offset"))
		require.True(s, page.Has(blocker, "cause", "hanging", "start_offset", "0"), page)
		require.Greater(s, page.Value("partition_gap_duration_seconds"), held)
		held = page.Value("partition_gap_duration_seconds")
	}
}

func hangOnOffsetsTopic(s scene) {
	s.Topic(s.topic, 2)
	known, fresh, bystander := s.id("known"), s.id("fresh"), s.id("bystander")
	s.Commit(known, s.topic, 0, 0)
	s.Commit(bystander, s.topic, 0, 0)
	producer := s.Producer(s.id("producer"), time.Minute)
	producer.CommitOffset(known, s.topic, 0, 1)
	producer.CommitOffset(fresh, s.topic, 1, 1) // Its very first commit is the pending one.

	exporter := s.watchTopics("^(" + s.topic + "|" + snapshot.OffsetsTopic + ")$")
	homes := map[int32]bool{}
	for _, group := range []string{known, fresh} {
		home := snapshot.HomePartition(group, 3)
		homes[home] = true
		exporter.UntilSeries(blocker, "cause", "hanging", "topic", snapshot.OffsetsTopic, "partition", text(home))
		exporter.UntilSeries("partition_waiting_group_info", "partition", text(home), "consumergroup", group)
		exporter.UntilSeries("consumergroup_unstable_seconds", "consumergroup", group)
	}
	require.False(s, exporter.Scrape().Has("partition_waiting_group_info", "consumergroup", bystander))

	// An exporter that sees no gap there still names the group, though another member goes on committing.
	elsewhere := int64(0)
	s.watch().Until(45*time.Second, func(page exportertest.Page) bool {
		elsewhere++
		s.Commit(known, s.topic, 1, elsewhere)
		return page.Has("consumergroup_unstable_seconds", "consumergroup", known)
	})

	for home := range homes {
		producer.ForceAbort(snapshot.OffsetsTopic, home)
	}
	exporter.UntilGone(blocker)
}

func commitNeverEnds(s scene) {
	s.Topic(s.topic, 2)
	withGap, without := s.Producer(s.id("gap"), time.Minute), s.Producer(s.id("no-gap"), time.Minute)
	withGap.FenceCoordinator(s.topic, 0)
	withGap.Open(s.topic, 0)
	withGap.Commit()
	without.FenceCoordinator(s.topic, 1)
	without.Add(s.topic, 1)
	without.Commit()

	page := s.watch().Until(20*time.Second, func(page exportertest.Page) bool {
		requireNoHang(s, page)
		completing := page.Find("transaction_completing_seconds")
		return len(completing) == 2 && completing[0].Value > 3
	})
	require.True(s, page.Has(blocker, "partition", "0", "cause", "completing", "transactional_id", withGap.ID))
	require.False(s, page.Has("partition_gap_offsets", "partition", "1"))
	require.True(s, page.Has("transaction_info", "transactional_id", without.ID, "state", "PrepareCommit", "partition", "1"))
}

func crashedProducer(s scene) {
	s.Topic(s.topic, 1)
	exporter := s.watch()
	exporter.Scrape()
	s.Producer(s.id("crashed"), 10*time.Second).Open(s.topic, 0)
	s.RunPlain(s.topic, 50*time.Millisecond)

	early := exporter.UntilSeries(blocker, "cause", "ongoing", "transactional_id", s.id("crashed"))
	late := exporter.Until(10*time.Second, func(page exportertest.Page) bool { return page.Value("transaction_timeout_ratio") > 0.6 })
	require.Greater(s, late.Value("partition_gap_offsets"), early.Value("partition_gap_offsets"))
	require.Greater(s, late.Value("transaction_idle_seconds"), 4.0)
	require.Equal(s, late.Value("transaction_age_seconds"), late.Value("transaction_verified_age_seconds"), "it was seen to begin")
	require.Zero(s, late.Value("late_holds_ended_total", "outcome", "timed_out"))

	// No scrape sees it past its timeout, so only the marker's time can tell.
	time.Sleep(8 * time.Second)
	page := exporter.UntilGone(blocker)
	require.EqualValues(s, 1, page.Value("late_holds_ended_total", "outcome", "timed_out"), page)
	require.EqualValues(s, 1, page.Value("late_hold_duration_seconds_count"))
}

func twoOpenTransactions(s scene) {
	s.Topic(s.topic, 1)
	first, second := s.Producer(s.id("first"), time.Minute), s.Producer(s.id("second"), time.Minute)
	first.Open(s.topic, 0)
	time.Sleep(3 * time.Second)
	second.Open(s.topic, 0)
	exporter := s.watch()
	before := exporter.UntilSeries("transaction_age_seconds", "transactional_id", second.ID)
	require.Equal(s, first.ID, before.Label("transactional_id", blocker))

	first.Commit()
	after := exporter.UntilSeries(blocker, "transactional_id", second.ID, "start_offset", "1")
	require.Equal(s, after.Value("transaction_age_seconds", "transactional_id", second.ID), after.Value("partition_gap_duration_seconds"))
}

func firstScrape(s scene) {
	s.Topic(s.topic, 1)
	s.Plain(s.topic, 0, 10)
	producer := s.Producer(s.id("replay"), 40*time.Second)
	producer.Stamp = time.Now().AddDate(-1, 0, 0) // A record's time is no age.
	notBefore := time.Now()
	producer.Open(s.topic, 0)
	notAfter := time.Now()
	s.Plain(s.topic, 0, 4)
	time.Sleep(3 * time.Second)

	exporter := s.watch()
	atLeast := time.Since(notAfter).Seconds()
	page := exporter.Scrape()
	age := page.Value("transaction_age_seconds")
	require.GreaterOrEqual(s, age, atLeast-0.01)
	require.LessOrEqual(s, age, time.Since(notBefore).Seconds()+0.01)
	require.Equal(s, age, page.Value("partition_gap_duration_seconds"))
	require.InDelta(s, age/40, page.Value("transaction_timeout_ratio"), 0.001)
	require.EqualValues(s, 10, page.Value("partition_last_stable_offset"))
	require.EqualValues(s, 5, page.Value("partition_gap_offsets"))
	require.Zero(s, page.Value("partition_verified_gap_duration_seconds"), "the coordinator's clock is unchecked")
}

func outcomes(s scene) {
	s.Topic(s.topic, 3)
	exporter := s.watch()
	exporter.Scrape()
	committed, aborted := s.Producer(s.id("commits"), time.Minute), s.Producer(s.id("aborts"), time.Minute)
	committed.Open(s.topic, 0)
	aborted.Open(s.topic, 1)
	hung, _ := s.Hang(s.topic, 2)
	exporter.For(7*time.Second, func(exportertest.Page) {})
	committed.Commit()
	aborted.Abort()
	hung.ForceAbort(s.topic, 2)
	page := exporter.UntilGone("partition_gap_offsets")
	for outcome, count := range map[string]float64{"committed": 1, "aborted": 1, "unknown": 1, "timed_out": 0} {
		require.Equal(s, count, page.Value("late_holds_ended_total", "outcome", outcome), outcome)
	}
}

func topicCreatedAgain(s scene) {
	s.Topic(s.topic, 2)
	s.Plain(s.topic, 0, 50)
	s.Hang(s.topic, 0)
	exporter := s.watch()
	exporter.UntilSeries(blocker, "cause", "hanging")
	s.DeleteTopic(s.topic)
	exporter.Until(10*time.Second, func(page exportertest.Page) bool { return page.Value("watched_partitions") == 0 })

	s.Topic(s.topic, 3)
	s.Producer(s.id("new"), time.Minute).Open(s.topic, 2)
	page := exporter.Until(5*time.Second, func(page exportertest.Page) bool { return page.Has(blocker) })
	require.True(s, page.Has(blocker, "partition", "2", "cause", "ongoing"), "a coordinator's mention of a topic refreshes the metadata")
	require.Zero(s, page.Value("topic_produced_offsets_total"))
}

// TestOffsetProbe is what must work on every release, those with no coordinator APIs too.
func TestOffsetProbe(t *testing.T) {
	alone(t, kafkatest.Start(t, kafkatest.Options{}), "held", func(s scene) {
		s.Topic(s.topic, 2)
		s.Plain(s.topic, 0, 3)
		s.Commit(s.id("group"), s.topic, 0, 1)
		producer := s.Producer(s.id("producer"), time.Minute)
		producer.Open(s.topic, 0)
		s.Plain(s.topic, 0, 2)
		exporter := s.watch()
		page := exporter.Until(20*time.Second, func(page exportertest.Page) bool {
			requireNoHang(s, page)
			return page.Has(blocker) && page.Value("partition_verified_gap_duration_seconds") > 3
		})
		require.EqualValues(s, 3, page.Value("partition_gap_offsets"))
		require.EqualValues(s, 2, page.Value("consumergroup_readable_lag_offsets"))
		require.Equal(s, "3", page.Label("start_offset", blocker))

		old := kafkatest.Major() < 3
		require.Equal(s, old, page.Has("collector_unavailable", "collector", "transactions", "reason", "unsupported"))
		require.Equal(s, old, page.Has(blocker, "cause", "unknown"))
		require.Equal(s, !old, page.Has("open_transactions"))
		for _, success := range page.Find("collector_success") {
			explained := page.Has("collector_unavailable", "collector", string(success.Metric["collector"]))
			require.True(s, success.Value == 1 || explained, "an old release is no failure: %s", success)
		}
		producer.Commit()
		exporter.UntilGone("partition_gap_offsets")
	})
}
