//go:build drill

package drill

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// incident is one lane's play. Its topic is named after the lane.
type incident struct {
	testing.TB
	*kafkatest.Stage
	*stack
	cluster *kafkatest.Cluster
	lane    string
}

func (i incident) firing(alertname string, labels ...string) alert {
	i.Helper()
	_, found := i.awaitAlert(i, i.lane, "firing", append(labels, "alertname", alertname)...)
	return found
}

func (i incident) resolved(alertnames ...string) {
	i.Helper()
	start := time.Now()
	for _, name := range alertnames {
		i.awaitAlert(i, i.lane, "resolved", "alertname", name)
	}
	i.awaitCalm(i, i.lane)
	i.Logf("resolved in %.0f s: %q", time.Since(start).Seconds(), i.story(i.lane))
}

func (i incident) requireNoAbortOffered() {
	for _, n := range i.notifications(i.lane) {
		require.NotContains(i, fmt.Sprint(n.Alerts), "kafka-transactions.sh")
	}
}

func TestFieldCases(t *testing.T) {
	plays := []struct {
		lane
		partitions int
		play       func(incident)
	}{
		{lane{name: "crash", replicas: 2}, 1, crashedProducer},
		{lane{name: "flink"}, 100, deadFlinkJob},
		{lane{name: "commit"}, 2, commitNeverEnds},
		{lane{name: "hang"}, 1, hangThroughRestart},
		{lane{name: "offsets", topics: "^(offsets|__consumer_offsets)$"}, 1, hangOnOffsetsTopic},
		{lane{name: "dirty"}, 1, dirtyReader},
		{lane{name: "behind"}, 1, groupBehind},
		{lane{name: "markers"}, 1, behindByMarkersOnly},
	}
	cluster := kafkatest.Start(t, kafkatest.Options{})
	var lanes []lane
	for _, p := range plays {
		cluster.Topic(p.name, p.partitions)
		lanes = append(lanes, p.lane)
	}
	stack := startStack(t, cluster.Stage, stackOptions{lanes: lanes, userRules: `[
		{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: behind.strict}, expr: vector(50)},
		{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: markers.strict}, expr: vector(30)},
		{record: "kafka_txn:uncommitted_reader_allowed", labels: {consumergroup: dirty.allowed}, expr: vector(1)}]`})

	start := time.Now()
	t.Run("incidents", func(t *testing.T) {
		for _, p := range plays {
			t.Run(p.name, func(t *testing.T) {
				t.Parallel()
				p.play(incident{t, cluster.For(t), stack, cluster, p.name})
			})
		}
	})
	t.Run("dashboards", func(t *testing.T) { queryDashboards(t, stack, start) })
}

func crashedProducer(i incident) {
	i.Commit("crash.reader", i.lane, 0, 0)
	producer := i.Producer("crashed", time.Minute)
	began := time.Now()
	producer.Open(i.lane, 0)
	i.RunPlain(i.lane, 200*time.Millisecond)

	warning, _ := i.awaitAlert(i, i.lane, "firing", "alertname", "KafkaTxnLate")
	i.Logf("warned after %.1f s", warning.arrived.Sub(began).Seconds())
	page := i.firing("KafkaTxnPartitionStalled")
	i.Log(page.Annotations["summary"] + "\n" + page.Annotations["description"])
	require.Regexp(i, `(?s)"crashed".*Held: 3\d.*withheld: \d+.*"crash.reader".*aborts it in: 2\d`, page.Annotations["description"])

	i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
	require.ElementsMatch(i, []string{"KafkaTxnLate", "KafkaTxnPartitionStalled", "KafkaTxnStuckConfirmed", "KafkaTxnNearTimeout"}, i.fired(i, i.lane))
	story := i.story(i.lane)
	require.Equal(i, []string{"warning firing KafkaTxnLate", "critical firing KafkaTxnPartitionStalled"}, story[:2])
	require.Len(i, story, 4, "then one resolution each, though two exporters watch")
	i.requireNoAbortOffered()
	i.await(i, 10*time.Second, `kafka_txn_late_holds_ended_total{cluster="crash", outcome="timed_out"} == 1`)
}

func deadFlinkJob(i incident) {
	producer := i.Producer("flink-0-17", 2*time.Minute)
	for p := range int32(100) {
		producer.Open(i.lane, p)
	}
	description := i.firing("KafkaTxnPartitionStalled").Annotations["description"]
	require.Regexp(i, `aborts it in: 1m`, description)
	require.Contains(i, description, "checkpoint")
	i.await(i, time.Minute, `ALERTS{cluster="flink", alertname="KafkaTxnNearTimeout"}`)
	time.Sleep(5 * time.Second)
	require.Equal(i, []string{"warning firing KafkaTxnLate", "critical firing KafkaTxnPartitionStalled"}, i.story(i.lane))
	require.Len(i, i.notifications(i.lane)[1].Alerts, 100)
	i.requireNoAbortOffered()

	producer.Commit() // The restored job commits it.
	i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
}

func commitNeverEnds(i incident) {
	withGap, without := i.Producer("with-gap", time.Minute), i.Producer("no-gap", time.Minute)
	withGap.FenceCoordinator(i.lane, 0)
	withGap.Open(i.lane, 0)
	withGap.Commit()
	i.firing("KafkaTxnCoordinatorStuck", "transactional_id", withGap.ID)
	time.Sleep(5 * time.Second)
	require.Len(i, i.story(i.lane), 2, "one warning and one page: %q", i.story(i.lane))

	without.FenceCoordinator(i.lane, 1)
	without.Add(i.lane, 1)
	without.Commit()
	i.firing("KafkaTxnCoordinatorStuck", "transactional_id", without.ID)
	require.NotContains(i, i.fired(i, i.lane), "KafkaTxnHanging")
	i.requireNoAbortOffered()
}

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

func dirtyReader(i incident) {
	i.Run(kafkatest.Job{ID: "aborter", Topic: i.lane, Open: 200 * time.Millisecond, AbortEvery: 3})
	i.Consume("dirty.reader", i.lane)
	i.Consume("dirty.allowed", i.lane)
	i.Consume("dirty.clean", i.lane, kafkatest.ReadCommitted)
	i.firing("KafkaTxnGroupReadsUncommitted", "consumergroup", "dirty.reader")
	i.await(i, time.Minute, `kafka_txn_consumergroup_reads_uncommitted{consumergroup="dirty.allowed"}`)
	time.Sleep(10 * time.Second)
	require.Len(i, i.query(i, `ALERTS{cluster="dirty", severity!="info"}`), 1)
}

func groupBehind(i incident) {
	i.Commit("behind.strict", i.lane, 0, 0)
	i.Commit("behind.lax", i.lane, 0, 0)
	end := i.Plain(i.lane, 0, 50)
	i.firing("KafkaTxnGroupBehind", "severity", "critical")
	require.Equal(i, []string{"warning firing KafkaTxnGroupBehind", "critical firing KafkaTxnGroupBehind"}, i.story(i.lane))
	require.Empty(i, i.query(i, `ALERTS{consumergroup="behind.lax"}`), "it has no objective")
	i.Commit("behind.strict", i.lane, 0, end)
	i.resolved("KafkaTxnGroupBehind")
}

func behindByMarkersOnly(i incident) {
	producer := i.Producer("quiet", time.Minute)
	producer.Open(i.lane, 0)
	producer.Commit()
	i.Commit("markers.strict", i.lane, 0, 1)
	time.Sleep(time.Minute)
	i.await(i, time.Second, `kafka_txn_consumergroup_readable_lag_offsets{consumergroup="markers.strict"} == 1`)
	require.Empty(i, i.fired(i, i.lane))
}

func TestFieldFrozenFollower(t *testing.T) {
	// Kafka would otherwise drop the follower from the in-sync set before this is an incident.
	cluster := kafkatest.Start(t, kafkatest.Options{Nodes: 3, Properties: map[string]string{
		"broker.session.timeout.ms": "120000", "replica.lag.time.max.ms": "120000",
	}})
	cluster.TopicOn("frozen", 0, 1, 2)
	i := incident{t, cluster.Stage, startStack(t, cluster.Stage, stackOptions{lanes: []lane{{name: "frozen"}}}), cluster, "frozen"}
	producer := i.Producer("bystander", time.Minute)
	producer.Open(i.lane, 0)
	cluster.Nodes[2].Freeze()
	i.Unreplicated(0, i.lane, 5)
	require.Contains(t, i.firing("KafkaTxnReplicationStalled").Annotations["description"], "Broker 2 does not answer")
	require.Equal(t, []string{"KafkaTxnReplicationStalled"}, i.fired(t, i.lane))
	cluster.Nodes[2].Thaw()
	producer.Commit()
	i.resolved("KafkaTxnReplicationStalled")
}
