//go:build drill

package drill

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// TestRuleCost times the rules at their worst: the detail cap is full, and each partition in it raises four alerts.
func TestRuleCost(t *testing.T) {
	const held = 2000
	cluster := kafkatest.StartFake(t, 3, kfake.SeedTopics(held, "full"))
	s := startStack(t, cluster.Stage, stackOptions{lanes: []lane{{name: "full"}}, configure: func(c config) {
		// The timeouts are long enough for a slow machine to open them all, so these bring the alerts forward.
		c.addRules(`[{record: "kafka_txn:topic_threshold", labels: {name: late_timeout_share, topic: full}, expr: vector(0.01)},
			{record: "kafka_txn:topic_threshold", labels: {name: near_timeout_share, topic: full}, expr: vector(0.05)}]`)
	}})
	for p := range int32(held) {
		cluster.Producer(fmt.Sprint(applications[int(p)%len(applications)], "-", p), 15*time.Minute).Open("full", p)
		cluster.Commit(fmt.Sprint("full.group-", p%3), "full", p, 0)
	}
	time.Sleep(30 * time.Second)
	for p := range int32(held) {
		cluster.Plain("full", p, 1)
	}
	s.await(t, patience, `count(count by (alertname) (ALERTS) >= 150) == 4 and on () kafka_txn_dropped_series > 0`)
	time.Sleep(10 * time.Second)

	took := map[string][]float64{}
	for range 25 {
		time.Sleep(time.Second)
		page, err := get("http://" + s.prometheusAddr + "/metrics")
		require.NoError(t, err)
		for _, sample := range exportertest.Parse(t, page).Find("prometheus_rule_group_last_duration_seconds") {
			group := filepath.Base(string(sample.Metric["rule_group"]))
			took[group] = append(took[group], float64(sample.Value))
		}
	}
	require.NotEmpty(t, took)
	t.Logf("%v alerts are firing", s.query(t, "count(ALERTS)")[0].Value)
	for group, seconds := range took {
		slices.Sort(seconds)
		t.Logf("%s: median %.3f s, worst %.3f s", group, seconds[len(seconds)/2], seconds[len(seconds)-1])
	}
}
