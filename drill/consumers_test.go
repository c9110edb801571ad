//go:build drill

package drill

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// consumerObjective is that of every group in the lanes of consumerPlays.
const consumerObjective = 30 * time.Second

const notKnown = "KafkaTxnGroupFreshnessUnknown"

var consumerPlays = []play{
	{lane{name: "emptied"}, 1, retentionEmptiesTheLog},
	{lane{name: "eaten"}, 1, retentionEatsAHold},
	{lane{name: "sixteen"}, 1, caughtUpBehindSixteenMarkers},
	{lane{name: "aborted"}, 1, caughtUpBehindAnAbortedTail},
	{lane{name: "looping"}, 1, caughtUpBehindALoopOfAborts},
	{lane{name: "stopped"}, 1, stoppedBehindOneCommit},
	{lane{name: "added"}, 1, addedPartitionIsNeverCommitted},
	{lane{name: "left"}, 1, groupLeavesATopicAndDies},
	{lane{name: "share"}, 1, shareGroupWaits},
}

// consumerObjectives name the lanes' topics, but for the groups that have more or none.
func consumerObjectives() string {
	var rules []string
	for _, subject := range []string{
		"topic: emptied", "topic: sixteen", "topic: aborted", "topic: looping", "consumergroup: stopped.group, topic: stopped", "topic: added", "consumergroup: left.group",
	} {
		rules = append(rules, fmt.Sprintf(`{record: "kafka_txn:freshness_objective_seconds", labels: {%s}, expr: vector(%g)}`, subject, consumerObjective.Seconds()))
	}
	return strings.Join(rules, ",")
}

// shown waits for an expression over the lane's series, which it writes as LANE.
func (i incident) shown(expr string) {
	i.Helper()
	i.await(i, patience, strings.ReplaceAll(expr, "LANE", fmt.Sprintf("cluster=%q", i.lane)))
}

// outlastObjective waits for longer than a wrong page would take.
func outlastObjective() { time.Sleep(consumerObjective + 15*time.Second) }

func retentionEmptiesTheLog(i incident) {
	i.Commit("emptied.group", i.lane, 0, 100)
	i.Plain(i.lane, 0, 1000)
	i.SetTopicConfig(i.lane, "retention.ms", "1000")
	require.Contains(i, i.firing("KafkaTxnGroupLosingData").Annotations["description"], "Offsets lost: 900")
	outlastObjective()
	i.shown(`kafka_txn_consumergroup_readable_lag_offsets{LANE} + kafka_txn_consumergroup_oldest_unread_age_seconds{LANE} == 0`)
	require.Equal(i, []string{"KafkaTxnGroupLosingData"}, i.fired(i, i.lane))
}

func retentionEatsAHold(i incident) {
	i.Commit("eaten.group", i.lane, 0, 0)
	i.shown(`kafka_txn_consumergroup_withheld_offsets{LANE}`)
	producer := i.abandon("eaten-writer", time.Minute, i.lane, 0)
	cut := i.Plain(i.lane, 0, 9)
	i.Plain(i.lane, 0, 5)
	i.DeleteRecords(i.lane, 0, cut)
	require.Contains(i, i.firing("KafkaTxnPartitionStalled").Annotations["description"], "Retention is already deleting what it withholds: 10 offsets")
	require.Contains(i, i.firing("KafkaTxnGroupLosingData").Annotations["description"], "find the transaction")
	producer.Commit()
}

func caughtUpBehindSixteenMarkers(i incident) {
	var writers []*kafkatest.Producer
	for n := range 16 {
		writers = append(writers, i.Producer(fmt.Sprint("sixteen-", n), time.Minute))
	}
	for _, writer := range writers {
		writer.Open(i.lane, 0)
	}
	time.Sleep(5 * time.Millisecond)
	for _, writer := range writers {
		writer.Commit()
	}
	i.Member("sixteen.live", i.lane, nil)
	i.Commit("sixteen.flink", i.lane, 0, 16)
	outlastObjective()
	i.shown(`count(kafka_txn_consumergroup_readable_lag_offsets{LANE} == 16 and kafka_txn_consumergroup_oldest_unread_age_seconds == 0) == 2`)
	require.NotContains(i, strings.Join(i.fired(i, i.lane), " "), "KafkaTxnGroup")
}

func caughtUpBehindAnAbortedTail(i incident) {
	producer := i.Producer("aborted-writer", time.Minute)
	producer.Transact(i.lane, 0, 20, true)
	i.Member("aborted.live", i.lane, nil)
	i.Commit("aborted.flink", i.lane, 0, 20)
	producer.Transact(i.lane, 0, 50, false)
	for _, group := range []string{"aborted.live", "aborted.flink"} {
		i.firing(notKnown, "consumergroup", group)
	}
	time.Sleep(15 * time.Second)
	require.NotContains(i, i.fired(i, i.lane), "KafkaTxnGroupBehind")
}

// The producer begins again at once, so that scrapes hardly ever see an abort.
func caughtUpBehindALoopOfAborts(i incident) {
	i.Producer("looping-first", time.Minute).Transact(i.lane, 0, 5, true)
	i.Commit("looping.flink", i.lane, 0, 5)
	i.Run(kafkatest.Job{ID: "looping-writer", Topic: i.lane, Open: 3 * time.Second, AbortEvery: 1})
	i.firing(notKnown)
	time.Sleep(15 * time.Second)
	require.NotContains(i, i.fired(i, i.lane), "KafkaTxnGroupBehind")
}

func stoppedBehindOneCommit(i incident) {
	i.Commit("stopped.group", i.lane, 0, 0)
	i.Producer("stopped-writer", time.Minute).Transact(i.lane, 0, 1, true)
	i.firing("KafkaTxnGroupBehind", "severity", "critical")
	i.Commit("stopped.group", i.lane, 0, 1)
	i.resolved("KafkaTxnGroupBehind")
}

func addedPartitionIsNeverCommitted(i incident) {
	i.RunPlain(i.lane, 200*time.Millisecond)
	i.Member("added.group", i.lane, []int32{0})
	i.shown(`kafka_txn_consumergroup_consumed_offsets_total{LANE} > 0`)
	i.AddPartitions(i.lane, 2)
	i.Plain(i.lane, 1, 10)
	i.firing(notKnown)
	i.shown(`kafka_txn_consumergroup_partitions_without_commit{LANE} unless kafka_txn_consumergroup_oldest_unread_age_seconds`)
	i.Plain(i.lane, 1, 1)
	i.firing("KafkaTxnGroupBehind", "severity", "critical")
}

func groupLeavesATopicAndDies(i incident) {
	const next = "left.next"
	i.Topic(next, 1)
	i.RunPlain(i.lane, 200*time.Millisecond)
	i.RunPlain(next, 200*time.Millisecond)
	client, member := i.Member("left.group", i.lane, nil)
	i.shown(`kafka_txn_consumergroup_consumed_offsets_total{LANE} > 0`)
	client.AddConsumeTopics(next)
	client.PurgeTopicsFromConsuming(i.lane)
	outlastObjective()
	require.Empty(i, i.fired(i, i.lane))

	member.Stop()
	client.Close()
	i.firing("KafkaTxnGroupBehind", "severity", "critical", "topic", next)
	require.Empty(i, i.story("topic", i.lane))
}

func shareGroupWaits(i incident) {
	i.Plain(i.lane, 0, 5)
	i.Share("share.group", i.lane, "read_committed")
	i.shown(`kafka_txn_consumergroup_readable_lag_offsets{LANE} == 0`)
	producer := i.abandon("share-writer", time.Minute, i.lane, 0)
	i.Plain(i.lane, 0, 4)
	require.Contains(i, i.firing("KafkaTxnPartitionStalled").Annotations["description"], `Group waiting: "share.group"`)
	i.shown(`kafka_txn_consumergroup_withheld_offsets{LANE} == 5`)
	producer.Commit()
}
