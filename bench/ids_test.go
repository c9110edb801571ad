//go:build bench

package bench

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// TestStoredIDs measures what listing costs a real broker that stores very many idle ids, as Flink leaves behind.
func TestStoredIDs(t *testing.T) {
	cluster := kafkatest.Start(t, kafkatest.Options{JVMFlags: kafkatest.ProductionJVM})
	cluster.Topic("t", 1)
	cluster.Producer("open", 15*time.Minute).Open("t", 0)
	var named, stored atomic.Int64
	for _, ids := range []int64{100_000, 1_000_000} {
		var writers sync.WaitGroup
		for range 16 {
			broker := cluster.Client().SeedBrokers()[0]
			for range 16 { // Requests on one connection are pipelined.
				writers.Go(func() {
					for stored.Load() < ids && !t.Failed() {
						req := kmsg.NewPtrInitProducerIDRequest()
						req.TransactionalID, req.TransactionTimeoutMillis = new(fmt.Sprint("flink-job-0-", named.Add(1))), 60000
						if resp, err := req.RequestWith(t.Context(), broker); err != nil {
							t.Error(err)
						} else if resp.ErrorCode == 0 { // It refuses while it fetches a block of producer ids.
							stored.Add(1)
						}
					}
				})
			}
		}
		writers.Wait()

		exporter := exportertest.Start(t, "--kafka.server="+cluster.Servers())
		for range 5 {
			exporter.Scrape()
		}
		const interval = 5 * time.Second
		var busy float64
		var page exportertest.Page
		for range measuredFor / interval {
			time.Sleep(interval)
			page = exporter.Scrape()
			busy += page.Value("collector_duration_seconds", "collector", "transactions")
			require.True(t, page.Has("partition_blocker_info", "cause", "ongoing"), "a known id is described on each scrape")
		}
		t.Logf("%d ids: listings are %.1f s apart at least, and the coordinator's requests take %.2f%% of the time",
			stored.Load(), page.Value("listing_pause_seconds"), 100*busy/measuredFor.Seconds())
		exporter.Stop()
	}
}
