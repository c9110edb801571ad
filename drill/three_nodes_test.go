//go:build drill

package drill

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestFieldCasesOnThreeNodes(t *testing.T) {
	// Kafka would otherwise drop a frozen follower from the in-sync set before that is an incident.
	cluster := kafkatest.Start(t, kafkatest.Options{Nodes: 3, Properties: map[string]string{
		"broker.session.timeout.ms": "120000", "replica.lag.time.max.ms": "120000",
	}})
	cluster.TopicOn("moving", 0, 1, 2)
	cluster.TopicOn("frozen", 0, 1, 2)
	stack, start := startStack(t, cluster.Stage, stackOptions{lanes: []lane{{name: "moving"}, {name: "frozen"}}}), time.Now()
	t.Run("moving", func(t *testing.T) { leadersMoveUnderHang(incident{t, cluster.For(t), stack, cluster, "moving"}) })
	t.Run("frozen", func(t *testing.T) { frozenFollower(incident{t, cluster.For(t), stack, cluster, "frozen"}) })
	t.Run("dashboards", func(t *testing.T) {
		requireData(t, stack, start, func(title string) bool { return slices.Contains(replicationPanels, title) })
	})
}

func leadersMoveUnderHang(i incident) {
	i.Producer("creates-the-state-log", time.Minute)
	producer, _ := i.Hang(i.lane, 0)
	i.firing("KafkaTxnHanging")
	i.firing("KafkaTxnLate")
	for _, topic := range []string{i.lane, snapshot.StateTopic, i.lane} {
		i.RotateLeader(topic)
		time.Sleep(6 * time.Second)
	}
	i.await(i, time.Minute, `kafka_txn_partition_gap_duration_seconds{cluster="moving"} > 45`)
	require.Empty(i, i.query(i, `resets(kafka_txn_partition_gap_duration_seconds{cluster="moving"}[5m]) > 0`))
	require.ElementsMatch(i, []string{"critical firing KafkaTxnHanging", "warning firing KafkaTxnLate"}, i.story(i.lane))
	producer.ForceAbort(i.lane, 0)
}

func frozenFollower(i incident) {
	producer := i.Producer("bystander", time.Minute)
	producer.Open(i.lane, 0)
	i.cluster.Nodes[2].Freeze()
	i.Unreplicated(0, i.lane, 5)
	require.Contains(i, i.firing("KafkaTxnReplicationStalled").Annotations["description"], "Broker 2 does not answer")
	require.Equal(i, []string{"KafkaTxnReplicationStalled"}, i.fired(i, i.lane))
	i.cluster.Nodes[2].Thaw()
	producer.Commit()
	i.resolved("KafkaTxnReplicationStalled")
}
