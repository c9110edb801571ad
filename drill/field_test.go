//go:build drill

package drill

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

func TestFieldCases(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.WithAuthorizer("describer"))
	cluster.GrantAsDocumented(t, "describer", kafkatest.DescribeOnly)
	cluster.Topic(otherShard, 1)
	plays := []struct {
		lane
		partitions int
		play       func(incident)
	}{
		{lane{name: "crash", replicas: 2}, 1, crashedProducer},
		{lane{name: "flink"}, 100, deadFlinkJob},
		{lane{name: "commit"}, 2, commitNeverEnds},
		{lane{name: "hang"}, 1, hangThroughRestart},
		{lane{name: "offsets", shards: []string{"^(offsets|__consumer_offsets)$"}}, 1, hangOnOffsetsTopic},
		{lane{name: "describe", connect: cluster.LoginFlags(t, "describer")}, 1, hangWithDescribeOnly},
		{lane{name: "shards", shards: []string{"^shards$", "^" + otherShard + "$"}}, 1, hangsOnTwoShards},
		{lane{name: "dirty"}, 1, dirtyReader},
		{lane{name: "behind"}, 1, groupBehind},
		{lane{name: "markers"}, 1, behindByMarkersOnly},
	}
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
	t.Run("dashboards", func(t *testing.T) {
		requireData(t, stack, start, func(title string) bool { return !slices.Contains(replicationPanels, title) })
	})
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
