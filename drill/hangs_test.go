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

// runCommands runs a page's commands as they are printed, and returns what each said.
func runCommands(cluster *kafkatest.Cluster, text string) (outputs []string) {
	for _, command := range regexp.MustCompile(`(?m)^kafka-transactions.sh (.*)`).FindAllStringSubmatch(text, -1) {
		outputs = append(outputs, cluster.MustTool(append([]string{"org.apache.kafka.tools.TransactionsCommand"}, strings.Fields(command[1])...)...))
	}
	return outputs
}

// listedAsHanging matches the line of find-hanging for a transaction on partition 0.
func listedAsHanging(topic string, start int64) string {
	return fmt.Sprintf(`%s\s+0(\s+-?\d+){3}\s+%d\s`, topic, start)
}

// The page outlives the exporter, and its commands work.
func hangThroughRestart(i incident, cluster *kafkatest.Cluster) {
	i.Plain(i.lane, 0, 3)
	i.Commit("hang.reset", i.lane, 0, 3)
	producer, start := i.HangWithID("hang-0", time.Minute, i.lane, 0)
	page := i.firing("KafkaTxnHanging", "application", "hang")
	i.Log(page.Annotations["description"] + "\n" + page.Annotations["commands"])
	i.requireOwner(page.Annotations["description"], "hang", producer.ID)
	i.firing("KafkaTxnLate")
	i.Commit("hang.reset", i.lane, 0, i.Plain(i.lane, 0, 5)) // An operator resets a group to the end.

	exporter := i.exporter(i.lane, 0)
	exporter.Stop()
	time.Sleep(30 * time.Second)
	exporter.Restart()
	time.Sleep(resolving)
	require.ElementsMatch(i, []string{pagedHang, warned}, i.story())

	outputs := runCommands(cluster, page.Annotations["commands"])
	require.Len(i, outputs, 2)
	require.Regexp(i, listedAsHanging(i.lane, start), outputs[0])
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
	i.Run(kafkatest.Job{ID: "bystander", Topic: i.lane, Timeout: maxTimeout, Open: 100 * time.Millisecond})
	require.Contains(i, i.firing("KafkaTxnPartitionStalled").Annotations["description"], "Cause: unknown")
	for range 6 {
		to := i.Plain(i.lane, 0, 1)
		i.Plain(i.lane, 0, 1) // An emptied log has no gap to see.
		i.DeleteRecords(i.lane, 0, to)
		time.Sleep(11 * time.Second)
	}
	require.Equal(i, []string{warned, paged}, i.story())
	i.await(i, time.Second, `kafka_txn_partition_gap_duration_seconds{cluster="describe"} > 90`)
	require.Empty(i, i.query(i, `kafka_txn_partition_blocker_timeout_seconds{cluster="describe"}`), "the bystander's timeout is not the hang's")
	i.requireNoAbortOffered()
	producer.ForceAbort(i.lane, 0)
	i.requireOneOfEach()
}

// An authorizer could be hiding the id, so this is only ever a stall.
func hangWithNoKnownID(i incident, cluster *kafkatest.Cluster) {
	_, start := i.Hang(i.lane, 0)
	began := time.Now()
	require.NotContains(i, fmt.Sprint(i.firing("KafkaTxnPartitionStalled").Annotations), "probably hanging")

	// Prometheus takes up to a minute to pass on a changed text, and Alertmanager sends it only with
	// other news. A second stall is that news, 30 s after it begins.
	time.Sleep(time.Until(began.Add(maxTimeout + 45*time.Second)))
	i.Hang(i.lane, 1)
	again, _ := i.awaitAlert("firing", "alertname", "KafkaTxnPartitionStalled", "partition", "1")
	_, older, _ := history{again}.first("firing", "partition", "0")
	_, newer, _ := history{again}.first("firing", "partition", "1")
	text := older.Annotations["description"] + "\n" + older.Annotations["commands"]
	i.Log(text)
	require.Contains(i, text, "probably hanging")
	require.NotContains(i, fmt.Sprint(newer.Annotations), "probably hanging")
	require.NotContains(i, i.fired(i, i.lane), "KafkaTxnHanging")
	i.requireNoAbortOffered()

	outputs := runCommands(cluster, text)
	require.Len(i, outputs, 1)
	require.Regexp(i, listedAsHanging(i.lane, start), outputs[0])
}
