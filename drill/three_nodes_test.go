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
	t.Parallel()
	// Kafka would otherwise drop a frozen follower from the in-sync set before that is an incident.
	cluster := kafkatest.Start(t, kafkatest.Options{Nodes: 3, Properties: map[string]string{
		"broker.session.timeout.ms": "120000", "replica.lag.time.max.ms": "120000",
	}})
	cluster.TopicOn("moving", 0, 1, 2)
	cluster.TopicOn("frozen", 0, 1, 2)
	outage := prepareOutage(cluster)
	moving := play{lane: lane{name: "moving"}, run: leadersMoveUnderHang}
	frozen := play{lane: lane{name: "frozen"}, run: func(i incident) { frozenFollower(i, cluster.Nodes[2]) }}
	stack := startStack(t, cluster.Stage, stackOptions{lanes: append(outage.lanes(), moving.lane, frozen.lane)})

	start := time.Now()
	stack.perform(t, "all up", cluster.Stage, append(outage.before(), moving))
	stack.perform(t, "one frozen", cluster.Stage, []play{frozen})
	outage.begin()
	stack.perform(t, "one down", cluster.Stage, outage.during())
	t.Run("dashboards", func(t *testing.T) {
		requireData(t, stack, start, func(title string) bool { return slices.Contains(replicationPanels, title) })
	})
}

// With no authorizer, a hang is proven even though no coordinator knows its producer.
func leadersMoveUnderHang(i incident) {
	producer, _ := i.Hang(i.lane, 0)
	i.firing("KafkaTxnHanging")
	i.firing("KafkaTxnLate")
	for _, topic := range []string{i.lane, snapshot.StateTopic, i.lane} {
		i.RotateLeader(topic)
		time.Sleep(6 * time.Second)
	}
	i.await(i, time.Minute, `kafka_txn_partition_gap_duration_seconds{cluster="moving"} > 55`)
	require.Empty(i, i.query(i, `resets(kafka_txn_partition_gap_duration_seconds{cluster="moving"}[5m]) > 0`))
	require.ElementsMatch(i, []string{pagedHang, warned}, i.story())
	producer.ForceAbort(i.lane, 0)
}

func frozenFollower(i incident, follower *kafkatest.Node) {
	producer := i.abandon("bystander", time.Minute, i.lane, 0)
	follower.Freeze()
	i.Unreplicated(0, i.lane, 5)
	require.Contains(i, i.firing("KafkaTxnReplicationStalled").Annotations["description"], "Broker 2 does not answer")
	require.Equal(i, []string{"KafkaTxnReplicationStalled"}, i.fired(i, i.lane))
	follower.Thaw()
	producer.Commit()
	i.resolved("KafkaTxnReplicationStalled")
}
