//go:build drill

package drill

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// The page outlives the exporter, and its commands work as they are printed.
func hangThroughRestart(i incident) {
	i.Plain(i.lane, 0, 3)
	i.Commit("hang.reset", i.lane, 0, 3)
	_, start := i.Hang(i.lane, 0)
	page := i.firing("KafkaTxnHanging")
	i.Log(page.Annotations["description"] + "\n" + page.Annotations["commands"])
	i.firing("KafkaTxnLate")
	i.Commit("hang.reset", i.lane, 0, i.Plain(i.lane, 0, 5)) // An operator resets a group to the end.

	exporter := i.exporters[i.lane][0]
	exporter.Stop()
	time.Sleep(30 * time.Second)
	exporter.Restart()
	time.Sleep(30 * time.Second)
	require.ElementsMatch(i, []string{"critical firing KafkaTxnHanging", "warning firing KafkaTxnLate"}, i.story(i.lane))

	commands := regexp.MustCompile(`(?m)^kafka-transactions.sh (.*)`).FindAllStringSubmatch(page.Annotations["commands"], -1)
	require.Len(i, commands, 2)
	run := func(command []string) string {
		return i.cluster.MustTool(append([]string{"org.apache.kafka.tools.TransactionsCommand"}, strings.Fields(command[1])...)...)
	}
	require.Regexp(i, fmt.Sprintf(`hang\s+0(\s+-?\d+){3}\s+%d\s`, start), run(commands[0]))
	run(commands[1])
	i.resolved("KafkaTxnHanging", "KafkaTxnLate")
	require.NotContains(i, i.fired(i, i.lane), "KafkaTxnGroupReadsUncommitted")
}

func hangOnOffsetsTopic(i incident) {
	i.Commit("offsets.victim", i.lane, 0, 0)
	time.Sleep(6 * time.Second)
	i.Producer("committer", time.Minute).CommitOffset("offsets.victim", i.lane, 0, 1)
	page := i.firing("KafkaTxnHanging", "topic", snapshot.OffsetsTopic)
	require.Contains(i, page.Annotations["description"], `"offsets.victim"`)
	i.await(i, 2*time.Minute, `ALERTS{alertname="KafkaTxnGroupBlocked", consumergroup="offsets.victim"}`)
}

// Without Read no hang is proven, but it pages as a stall, and neither bystanders nor retention end that page.
func hangWithDescribeOnly(i incident) {
	producer, _ := i.Hang(i.lane, 0)
	i.Run(kafkatest.Job{ID: "bystander", Topic: i.lane, Timeout: 15 * time.Minute, Open: 100 * time.Millisecond})
	require.Contains(i, i.firing("KafkaTxnPartitionStalled").Annotations["description"], "Cause: unknown")
	for range 4 {
		to := i.Plain(i.lane, 0, 1)
		i.Plain(i.lane, 0, 1) // An emptied log has no gap to see.
		i.DeleteRecords(i.lane, 0, to)
		time.Sleep(10 * time.Second)
	}
	require.Equal(i, []string{"warning firing KafkaTxnLate", "critical firing KafkaTxnPartitionStalled"}, i.story(i.lane))
	i.await(i, time.Second, `kafka_txn_partition_gap_duration_seconds{cluster="describe"} > 60`)
	i.requireNoAbortOffered()
	producer.ForceAbort(i.lane, 0)
	i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
}

const otherShard = "shards-other"

// A shard that is down keeps its page, while the other's resolves.
func hangsOnTwoShards(i incident) {
	seen, _ := i.Hang(i.lane, 0)
	unseen, _ := i.Hang(otherShard, 0)
	i.firing("KafkaTxnHanging", "topic", i.lane)
	i.firing("KafkaTxnHanging", "topic", otherShard)

	down := i.exporters[i.lane][1]
	down.Stop()
	seen.ForceAbort(i.lane, 0)
	unseen.ForceAbort(otherShard, 0)
	i.awaitAlert(i, i.lane, "resolved", "alertname", "KafkaTxnHanging", "topic", i.lane)
	time.Sleep(10 * time.Second)
	require.Len(i, i.query(i, fmt.Sprintf(`ALERTS{alertname="KafkaTxnHanging", topic=%q}`, otherShard)), 1)

	down.Restart()
	i.awaitAlert(i, i.lane, "resolved", "alertname", "KafkaTxnHanging", "topic", otherShard)
}
