//go:build e2e

package e2e

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka_txn_exporter/internal/clienttest"
	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

const withoutCommit = "consumergroup_partitions_without_commit"

// awaitAssigned waits until a member has this many partitions of the topic.
func (s scene) awaitAssigned(count int) (option kgo.Opt, await func()) {
	assigned := make(chan int, 100)
	option = kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
		assigned <- len(partitions[s.topic])
	})
	return option, func() {
		for count > 0 {
			count -= <-assigned
		}
	}
}

func partitionWithNoCommit(opts ...kgo.Opt) func(scene) {
	return func(s scene) {
		s.Topic(s.topic, 1)
		s.RunPlain(s.topic, 100*time.Millisecond)
		counting, await := s.awaitAssigned(2)
		s.Member(s.id("group"), s.topic, []int32{0}, append(opts, counting)...)
		s.AddPartitions(s.topic, 2)
		await()
		s.Plain(s.topic, 1, 10)
		exporter := s.watch()
		page := waited(exporter, unsettledAge, 2)
		require.False(s, page.Has(unreadAge) && page.Value(unreadAge) > 2, "where it starts is not known")
		require.EqualValues(s, 1, page.Value(withoutCommit))
		require.GreaterOrEqual(s, page.Value(readableLag), 10.0)

		s.Plain(s.topic, 1, 1) // Wherever it started, it is due this one.
		waited(exporter, unreadAge, 3)
	}
}

func topicIsLeft(opts ...kgo.Opt) func(scene) {
	return func(s scene) {
		old, next := s.id("old"), s.id("new")
		for _, topic := range []string{old, next} {
			s.Topic(topic, 1)
			s.RunPlain(topic, 100*time.Millisecond)
		}
		client, member := s.Member(s.id("group"), old, nil, opts...)
		exporter := s.watch()
		waited(exporter, "consumergroup_consumed_offsets_total", 0)
		client.AddConsumeTopics(next)
		client.PurgeTopicsFromConsuming(old)
		waited(exporter, "consumergroup_consumed_offsets_total", 0, "topic", next)
		left := map[string]float64{"consumergroup_left_topic": 1, unreadAge: -1, unsettledAge: -1}
		shows(exporter, left, "topic", old)

		member.Stop()
		client.Close()
		waited(exporter, unreadAge, 3, "topic", next)
		require.False(s, exporter.Scrape().Has(unreadAge, "topic", old), "dying does not bring the old topic back")
	}
}

func streamsGroup(s scene) {
	from, former, app := s.id("from"), s.id("former"), clienttest.App{Name: s.id("app"), Topic: s.id("to")}
	for _, topic := range []string{from, former, app.Topic} {
		s.Topic(topic, 1)
	}
	s.Plain(former, 0, 5)
	s.Commit(app.Name, former, 0, 1)
	s.RunPlain(from, 100*time.Millisecond)
	streams := clienttest.StreamsInStreamsGroup(s, s.Stage, app, from)
	streams.AwaitCommits(app, 1)
	groups, err := s.Admin.ListGroupsByType(s.Context(), []string{"streams"})
	require.NoError(s, err)
	require.Contains(s, groups, app.Name, "the group must really use the new protocol")

	page := s.watch().UntilSeries("consumergroup_left_topic", "topic", former)
	require.Len(s, page.Find("consumergroup_left_topic"), 1)
	require.Len(s, page.Find(readableLag), 3, "its source, its repartition topic and the former one")
}

func shareGroups(s scene) {
	s.Topic(s.topic, 1)
	s.Plain(s.topic, 0, 10)
	committed, uncommitted := []string{"consumergroup", s.id("committed")}, []string{"consumergroup", s.id("uncommitted")}
	member := s.Share(s.id("committed"), s.topic, "read_committed")
	s.Share(s.id("uncommitted"), s.topic, "read_uncommitted")
	exporter := s.watch()
	for _, group := range [][]string{committed, uncommitted} {
		shows(exporter, map[string]float64{readableLag: 0, unreadAge: 0}, group...)
	}

	producer := s.Producer(s.id("producer"), time.Minute)
	producer.Open(s.topic, 0)
	s.Plain(s.topic, 0, 4)
	shows(exporter, map[string]float64{readableLag: 0, withheldLag: 5, waitingGroup: 1, "consumergroup_reads_uncommitted": -1}, committed...)
	shows(exporter, map[string]float64{readableLag: 0, withheldLag: 0, waitingGroup: -1, unreadAge: 0, "consumergroup_reads_uncommitted": 1}, uncommitted...)
	producer.Finish(true)
	shows(exporter, map[string]float64{withheldLag: 0, unreadAge: 0}, committed...)

	member.Stop()
	for range 5 {
		s.Plain(s.topic, 0, 10)
	}
	page := waited(exporter, unreadAge, 2, committed...)
	require.InDelta(s, 50, page.Value(readableLag, committed...), 1)
	require.EqualValues(s, 1, page.Value("collector_success", "collector", "groups"))
}

func groupsWithDescribeOnly(s scene) {
	s.cluster.GrantAsDocumented(s, "describer", kafkatest.DescribeOnly)
	plain, held := s.id("plain"), s.id("held")
	for _, topic := range []string{plain, held} {
		s.Topic(topic, 1)
		s.Plain(topic, 0, 5)
	}
	s.Commit(s.id("stopped"), plain, 0, 5)
	s.Commit(s.id("live"), plain, 0, 5)
	s.Member(s.id("live"), held, nil)
	s.Share(s.id("committed"), held, "read_committed")
	s.Share(s.id("uncommitted"), held, "read_uncommitted")
	exporter := exportertest.Start(s, append(s.cluster.LoginFlags(s, "describer"), "--topic.filter=^"+s.topic, "--group.filter=^"+s.topic)...)
	exporter.UntilSeries("consumergroup_left_topic", "consumergroup", s.id("live"), "topic", plain)
	for _, group := range []string{"committed", "uncommitted"} {
		shows(exporter, map[string]float64{readableLag: 0}, "consumergroup", s.id(group))
	}

	s.Plain(plain, 0, 1)
	s.Producer(s.id("producer"), time.Minute).Open(held, 0)
	s.Plain(held, 0, 4)
	shows(exporter, map[string]float64{withheldLag: 5, waitingGroup: 1}, "consumergroup", s.id("committed"))
	shows(exporter, map[string]float64{withheldLag: 0, waitingGroup: -1}, "consumergroup", s.id("uncommitted"))
	waited(exporter, unreadAge, 2, "consumergroup", s.id("stopped"))
	shows(exporter, map[string]float64{"collector_success": 1}, "collector", "groups") // A busy broker can be late once.
}
