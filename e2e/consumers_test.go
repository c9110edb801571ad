//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

const (
	readableLag  = "consumergroup_readable_lag_offsets"
	withheldLag  = "consumergroup_withheld_offsets"
	unsettledAge = "consumergroup_unsettled_age_seconds"
	expired      = "consumergroup_expired_offsets"
	waitingGroup = "partition_waiting_group_info"
)

func TestConsumers(t *testing.T) {
	opts := kafkatest.WithAuthorizer("describer")
	maps.Copy(opts.Properties, kafkatest.ShareGroupsOnOneNode)
	maps.Copy(opts.Properties, map[string]string{
		"log.retention.check.interval.ms": "500", "log.initial.task.delay.ms": "0", "log.cleaner.backoff.ms": "500",
		"group.consumer.min.heartbeat.interval.ms": "500", "group.consumer.heartbeat.interval.ms": "500",
		"group.streams.min.heartbeat.interval.ms": "500", "group.streams.heartbeat.interval.ms": "500",
		"group.streams.initial.rebalance.delay.ms": "0",
	})
	cluster := kafkatest.Start(t, opts)
	cluster.CreateStateLog()
	scenes := map[string]func(scene){
		"retention empties the log":  retentionEmptiesTheLog,
		"retention behind a hold":    retentionBehindAHold,
		"sixteen markers":            sixteenMarkers,
		"an aborted tail":            abortedTail,
		"stopped behind a commit":    stoppedBehindACommit,
		"stopped behind a busy job":  stoppedBehindABusyJob,
		"a compacted topic":          compactedTopic,
		"no commit classic":          partitionWithNoCommit(),
		"no commit KIP-848":          partitionWithNoCommit(kgo.ServerSideBalancer()),
		"left classic":               topicIsLeft(),
		"left KIP-848":               topicIsLeft(kgo.ServerSideBalancer()),
		"a Streams group":            streamsGroup,
		"share groups behind a hold": shareGroups,
		"with Describe only":         groupsWithDescribeOnly,
		"a commit beyond the end":    commitBeyondTheEnd,
	}
	for seed := range *histories {
		scenes[fmt.Sprint("history ", seed, " of")] = randomHistory(seed)
	}
	together(t, cluster, scenes)
}

// shows waits until these series of one group and topic have these values. A negative value stands for "absent".
func shows(exporter *exportertest.Exporter, want map[string]float64, labels ...string) exportertest.Page {
	return exporter.Until(45*time.Second, func(page exportertest.Page) bool {
		for name, value := range want {
			if found := page.Find(name, labels...); value < 0 && len(found) > 0 || value >= 0 && (len(found) != 1 || float64(found[0].Value) != value) {
				return false
			}
		}
		return true
	})
}

// waited waits until a series of one group and topic has passed some seconds.
func waited(exporter *exportertest.Exporter, name string, seconds float64, labels ...string) exportertest.Page {
	return exporter.Until(45*time.Second, func(page exportertest.Page) bool {
		return page.Has(name, labels...) && page.Value(name, labels...) > seconds
	})
}

// watchSettled scrapes until the exporter has measured the interval, on which its tolerance depends.
func (s scene) watchSettled() *exportertest.Exporter {
	exporter := s.watch()
	exporter.For(time.Second, func(exportertest.Page) {})
	return exporter
}

func retentionEmptiesTheLog(s scene) {
	s.Topic(s.topic, 1)
	s.Plain(s.topic, 0, 1000)
	s.Commit(s.id("group"), s.topic, 0, 100)
	exporter := s.watch()
	shows(exporter, map[string]float64{readableLag: 900, expired: -1})
	s.SetTopicConfig(s.topic, "retention.ms", "1")
	page := shows(exporter, map[string]float64{readableLag: 0, unreadAge: 0, expired: 900})
	require.True(s, page.Has("consumergroup_losing_data", "behind_hold", "false"))

	restarted := s.watch()
	require.Zero(s, restarted.Scrape().Value(readableLag), "it is right from the first scrape")
	page = shows(restarted, map[string]float64{readableLag: 0, unreadAge: 0, expired: 900})
	require.False(s, page.Has("consumergroup_losing_data"), "an old loss is no news")
}

func retentionBehindAHold(s scene) {
	s.Topic(s.topic, 1)
	s.Plain(s.topic, 0, 5)
	s.Hang(s.topic, 0)
	cut := s.Plain(s.topic, 0, 9)
	s.Plain(s.topic, 0, 4)
	s.Commit(s.id("group"), s.topic, 0, 5)
	exporter := s.watch()
	require.False(s, exporter.UntilSeries(waitingGroup).Has("partition_expired_offsets"))
	s.DeleteRecords(s.topic, 0, cut)
	s.Commit(s.id("group"), s.topic, 0, cut) // as a consumer does that is reset to the new start
	page := shows(exporter, map[string]float64{"partition_expired_offsets": 10, expired: 10, withheldLag: 4})
	require.True(s, page.Has("consumergroup_losing_data", "behind_hold", "true"))
}

func sixteenMarkers(s scene) {
	s.Topic(s.topic, 1)
	var writers []*kafkatest.Producer
	for n := range 16 {
		writers = append(writers, s.Producer(s.id(text(n)), time.Minute))
		writers[n].Open(s.topic, 0)
	}
	time.Sleep(5 * time.Millisecond) // Records and markers are told apart by their timestamps.
	for _, writer := range writers {
		writer.Finish(true)
	}
	s.Member(s.id("live"), s.topic, nil)
	s.Commit(s.id("flink"), s.topic, 0, 16)
	s.Commit(s.id("stopped"), s.topic, 0, 15)
	exporter := s.watch()
	for _, group := range []string{"live", "flink"} {
		shows(exporter, map[string]float64{readableLag: 16, unreadAge: 0, unsettledAge: -1}, "consumergroup", s.id(group))
	}
	page := waited(exporter, unreadAge, 2, "consumergroup", s.id("stopped"))
	require.Zero(s, page.Value(unreadAge, "consumergroup", s.id("flink")))
}

func abortedTail(s scene) {
	s.Topic(s.topic, 1)
	producer := s.Producer(s.id("producer"), time.Minute)
	producer.Transact(s.topic, 0, 20, true)
	s.Member(s.id("live"), s.topic, nil)
	s.Commit(s.id("flink"), s.topic, 0, 20)
	exporter := s.watchSettled()
	producer.Transact(s.topic, 0, 50, false)
	for _, group := range []string{"live", "flink"} {
		page := waited(exporter, unsettledAge, 3, "consumergroup", s.id(group))
		require.False(s, page.Has(unreadAge), "it is neither late nor fresh")
	}
	producer.Transact(s.topic, 0, 1, true)
	shows(exporter, map[string]float64{unreadAge: 0, unsettledAge: -1}, "consumergroup", s.id("live"))
	waited(exporter, unreadAge, 1, "consumergroup", s.id("flink"))
}

// The transaction is far smaller than the marker allowance, and no scrape sees it.
func stoppedBehindACommit(s scene) {
	s.Topic(s.topic, 1)
	producer := s.Producer(s.id("producer"), time.Minute)
	producer.Transact(s.topic, 0, 1, true)
	s.Commit(s.id("group"), s.topic, 0, 1)
	exporter := s.watchSettled()
	shows(exporter, map[string]float64{unreadAge: 0})
	time.Sleep(5 * time.Millisecond)
	producer.Transact(s.topic, 0, 1, true)
	written := time.Now()
	require.InDelta(s, waited(exporter, unreadAge, 3).Value(unreadAge), time.Since(written).Seconds(), 1.5)
}

func stoppedBehindABusyJob(s scene) {
	s.Topic(s.topic, 1)
	s.Commit(s.id("group"), s.topic, 0, 0)
	exporter := s.watchSettled()
	s.Run(kafkatest.Job{ID: s.id("job"), Topic: s.topic, Open: 100 * time.Millisecond})
	waited(exporter, unreadAge, 4)
}

func compactedTopic(s scene) {
	s.Topic(s.topic, 1)
	for name, value := range map[string]string{"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0.01"} {
		s.SetTopicConfig(s.topic, name, value)
	}
	s.Commit(s.id("stopped"), s.topic, 0, 1)
	s.Member(s.id("live"), s.topic, nil)
	exporter, client, end := s.watch(), s.Client(), int64(0)
	exporter.Until(45*time.Second, func(exportertest.Page) bool {
		record, err := client.ProduceSync(s.Context(), &kgo.Record{Topic: s.topic, Key: []byte("k"), Value: []byte("v")}).First()
		require.NoError(s, err)
		end = record.Offset + 1
		return s.readCommitted(0, 0)[0].Offset > 3 // The cleaner has removed what the stopped group would read next.
	})
	shows(exporter, map[string]float64{readableLag: 0, unreadAge: 0}, "consumergroup", s.id("live"))
	page := waited(exporter, unreadAge, 2, "consumergroup", s.id("stopped"))
	require.EqualValues(s, end-1, page.Value(readableLag, "consumergroup", s.id("stopped")), "lag is an upper bound here")
	require.False(s, page.Has(expired), "compaction loses no key")
}

func commitBeyondTheEnd(s scene) {
	s.Topic(s.topic, 1)
	s.Plain(s.topic, 0, 10)
	s.Commit(s.id("group"), s.topic, 0, 500)
	require.False(s, waited(s.watch(), unsettledAge, 1).Has(unreadAge))
}
