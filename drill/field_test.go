//go:build drill

package drill

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"kafka_txn_exporter/internal/kafkatest"
)

// maxTimeout is the broker's transaction.max.timeout.ms, lowered so that a hold can outlast it.
const maxTimeout = 2 * time.Minute

func TestFieldCases(t *testing.T) {
	opts := kafkatest.WithAuthorizer("describer", "restricted")
	opts.Properties["transaction.max.timeout.ms"] = fmt.Sprint(maxTimeout.Milliseconds())
	opts.Properties["log.retention.check.interval.ms"], opts.Properties["log.initial.task.delay.ms"] = "1000", "0"
	maps.Copy(opts.Properties, kafkatest.ShareGroupsOnOneNode)
	cluster := kafkatest.Start(t, opts)
	cluster.GrantAsDocumented(t, "describer", kafkatest.DescribeOnly)
	cluster.GrantAsDocumented(t, "restricted", kafkatest.FullAccess)
	as := func(user string) []watch { return []watch{{connect: cluster.LoginFlags(t, user)}} }
	cluster.Topic(otherShard, 1)
	plays := []play{
		{lane{"crash", []watch{{}, {}}}, 1, crashedProducer},
		{lane{name: "flink"}, flinkPartitions, deadFlinkJob},
		{lane{name: "commit"}, 2, commitNeverEnds},
		{lane{name: "twenty"}, 3 * len(applications), twentyApplications},

		{lane{name: "hang"}, 1, func(i incident) { hangThroughRestart(i, cluster) }},
		{lane{"offsets", []watch{{topics: "^(offsets|__consumer_offsets)$"}}}, 1, hangOnOffsetsTopic},
		{lane{"describe", as("describer")}, 1, hangWithDescribeOnly},
		{lane{name: "nameless"}, 2, func(i incident) { hangWithNoKnownID(i, cluster) }},

		{lane{"learn", as("restricted")}, 1, ownerIsLearned},
		{lane{"lose", as("restricted")}, 1, ownerIsLost},
		{lane{"half", append(as("restricted"), watch{})}, 1, oneReplicaKnowsTheOwner},

		{lane{name: "replaced"}, 1, exporterIsReplaced},
		{lane{"replicas", []watch{{}, {}}}, 1, replicaIsDown},
		{lane{"shards", []watch{{}, {topics: "^" + otherShard + "$"}}}, 1, hangsOnTwoShards},
		{lane{"split", []watch{{groups: `^split\.seen$`}, {groups: `^split\.unseen$`}}}, 1, groupsOnTwoShards},
		{lane{name: "flapping"}, 1, exporterKeepsRestarting},
		{lane{name: "opened"}, 1, personOpensThePage},

		{lane{name: "dirty"}, 1, dirtyReader},
		{lane{name: "behind"}, 1, groupBehind},
		{lane{name: "markers"}, 1, behindByMarkersOnly},
	}
	plays = append(plays, consumerPlays...)
	clustered := startReceiver(t)
	stack := startStack(t, cluster.Stage, stackOptions{lanes: prepare(cluster.Stage, plays), clustered: clustered, configure: func(c config) {
		c.pageEarly("lose", "replaced")
		c.addRules(`[` + consumerObjectives() + `,
			{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: behind.strict}, expr: vector(50)},
			{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: markers.strict}, expr: vector(30)},
			{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: split.seen}, expr: vector(20)},
			{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: split.unseen}, expr: vector(20)},
			{record: "kafka_txn:uncommitted_reader_allowed", labels: {consumergroup: dirty.allowed}, expr: vector(1)}]`)
	}})

	start := time.Now()
	stack.perform(t, "incidents", cluster.Stage, plays)
	ended := time.Now()
	t.Run("dashboards", func(t *testing.T) {
		requireData(t, stack, start, func(title string) bool { return !slices.Contains(replicationPanels, title) })
	})
	t.Run("clustered Alertmanagers", func(t *testing.T) {
		time.Sleep(time.Until(ended.Add(20 * time.Second))) // The second sends 15 s after the first.
		for _, p := range plays {
			heard := clustered.notifications(p.name)
			assert.Empty(t, heard.relapses(), heard.timeline())
		}
		heard := clustered.notifications("twenty").withoutTimeouts()
		assert.Equal(t, 4*len(applications), len(heard), heard.timeline())
	})
}

// TestFieldCasesAtScale needs timeouts of several minutes, and no proof of a hang.
func TestFieldCasesAtScale(t *testing.T) {
	t.Parallel()
	kafka := kafkatest.StartFake(t, 3).Stage
	plays := []play{{lane{name: "wide"}, overTheCap + 2, wideJob}}
	startStack(t, kafka, stackOptions{lanes: prepare(kafka, plays), configure: func(c config) { c.pageEarly("wide") }}).perform(t, "incidents", kafka, plays)
}
