//go:build drill

package drill

import (
	"time"

	"github.com/stretchr/testify/require"
)

// blindAfter is longer than the rules take to report an exporter that cannot see.
const blindAfter = 140 * time.Second

func exporterIsReplaced(i incident) {
	i.abandon("replaced", maxTimeout, i.lane, 0)
	i.firing("KafkaTxnPartitionStalled")
	i.replaceExporter(i.lane, watch{})
	time.Sleep(resolving)
	require.Equal(i, []string{warned, paged}, i.story())
	require.NotEmpty(i, i.query(i, `up{cluster="replaced", instance="`+i.exporter(i.lane, 0).Addr+`"} == 1`))
	i.requireOneOfEach() // The broker aborts it about now.
}

// The other replica pages and resolves on its own, and nobody is told of the one that is down.
func replicaIsDown(i incident) {
	i.abandon("replicas", time.Minute, i.lane, 0)
	i.firing("KafkaTxnLate")
	i.exporter(i.lane, 0).Stop()
	time.Sleep(blindAfter)
	i.requireOneOfEach()
}

const otherShard = "shards-other"

// A shard that is down keeps its page, while the other's resolves.
func hangsOnTwoShards(i incident) {
	seen, _ := i.HangWithID("seen", time.Minute, i.lane, 0)
	unseen, _ := i.HangWithID("unseen", time.Minute, otherShard, 0)
	i.firing("KafkaTxnHanging", "topic", i.lane)
	i.firing("KafkaTxnHanging", "topic", otherShard)

	down := i.exporter(i.lane, 1)
	down.Stop()
	seen.ForceAbort(i.lane, 0)
	unseen.ForceAbort(otherShard, 0)
	i.awaitAlert("resolved", "alertname", "KafkaTxnHanging", "topic", i.lane)
	i.firing("KafkaTxnExporterBlind")
	i.requireStanding("topic", otherShard)

	down.Restart()
	i.awaitAlert("resolved", "alertname", "KafkaTxnHanging", "topic", otherShard)
}

// Exporters that differ only in their groups are shards too.
func groupsOnTwoShards(i incident) {
	groups := []string{"split.seen", "split.unseen"}
	for _, group := range groups {
		i.Commit(group, i.lane, 0, 0)
	}
	end := i.Plain(i.lane, 0, 50)
	for _, group := range groups {
		i.firing("KafkaTxnGroupBehind", "consumergroup", group, "severity", "critical")
	}

	down := i.exporter(i.lane, 1)
	down.Stop()
	for _, group := range groups {
		i.Commit(group, i.lane, 0, end)
	}
	i.awaitAlert("resolved", "consumergroup", "split.seen", "severity", "critical")
	time.Sleep(30 * time.Second)
	i.requireStanding("consumergroup", "split.unseen")

	down.Restart()
	i.awaitAlert("resolved", "consumergroup", "split.unseen", "severity", "critical")
}

// Nearly every scrape succeeds, but none of the processes lives to see a hold grow late.
func exporterKeepsRestarting(i incident) {
	exporter := i.exporter(i.lane, 0)
	for start := time.Now(); len(i.story()) == 0; time.Sleep(4 * time.Second) {
		require.Less(i, time.Since(start), patience, "nobody was told")
		exporter.Stop()
		exporter.Restart()
	}
	require.Equal(i, []string{"warning firing KafkaTxnExporterBlind"}, i.story())
	i.resolved("KafkaTxnExporterBlind")
}

// The scrape interval is a term of the thresholds, so only Prometheus may set it.
func personOpensThePage(i incident) {
	time.Sleep(20 * time.Second)
	for range 60 {
		_, err := get("http://" + i.exporter(i.lane, 0).Addr + "/metrics")
		require.NoError(i, err)
		time.Sleep(500 * time.Millisecond)
	}
	for _, extreme := range []string{"min", "max"} {
		interval := i.query(i, extreme+`_over_time(kafka_txn_scrape_interval_seconds{cluster="opened"}[30s])`)
		require.Len(i, interval, 1)
		require.InDelta(i, 5, float64(interval[0].Value), 1)
	}
}
