//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// TestChurn runs on the fake cluster, which can create and delete thousands of topics in a minute.
func TestChurn(t *testing.T) {
	const scrapes, scrapesPerTopic, alive = 5000, 2, 5
	cluster := kafkatest.StartFake(t, 3)
	exporter := exportertest.Start(t, "--kafka.server="+cluster.Servers(), "--audit.interval=1s", "--detail.all-transactions")
	name := func(n int) string { return fmt.Sprintf("%0200d", n) } // long, so that a leak shows

	var producers []*kafkatest.Producer
	early, late := map[string]float64{}, map[string]float64{}
	for n := range scrapes / scrapesPerTopic {
		require.NoError(t, cluster.Server.CreateTopic(name(n), 20, nil))
		producers = append(producers, cluster.Producer(name(n), time.Minute))
		producers[n].Open(name(n), 0)
		cluster.Commit(name(n), name(n), 0, 0)
		if old := n - alive; old >= 0 {
			producers[old].Commit()
			_, err := cluster.Admin.DeleteGroup(context.Background(), name(old))
			require.NoError(t, err)
			require.NoError(t, cluster.Server.DeleteTopic(name(old)))
		}
		for range scrapesPerTopic {
			page := exporter.Scrape()
			if peaks := map[int]map[string]float64{1: early, 9: late}[10*n*scrapesPerTopic/scrapes]; peaks != nil {
				peaks["series"] = max(peaks["series"], float64(len(page.Samples)))
				for _, metric := range []string{"go_goroutines", "process_open_fds", "go_memstats_next_gc_bytes"} {
					peaks[metric] = max(peaks[metric], page.Value(metric))
				}
			}
		}
	}
	t.Logf("peaks in the second tenth: %v\nin the last tenth: %v", early, late)
	for metric, slack := range map[string]float64{"series": 10, "go_goroutines": 10, "process_open_fds": 4, "go_memstats_next_gc_bytes": 1 << 20} {
		require.LessOrEqual(t, late[metric], early[metric]+slack, metric)
	}
}
