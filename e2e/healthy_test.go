//go:build e2e

package e2e

import (
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// healthyTraffic scrapes as fast as it can, so that transactions begin and end between its requests.
func healthyTraffic(s scene, oneNode bool) {
	streams, spring, plain := s.id("streams"), s.id("spring"), s.id("plain")
	for _, topic := range []string{streams, spring, plain} {
		s.Topic(topic, 2)
	}
	both := []int32{0, 1}
	loads := []*kafkatest.Load{
		s.Run(kafkatest.Job{ID: s.id("a"), Topic: streams, Partitions: both, Timeout: 10 * time.Second, Open: 100 * time.Millisecond}),
		s.Run(kafkatest.Job{ID: s.id("b"), Topic: streams, Partitions: both, Timeout: 10 * time.Second, Open: 70 * time.Millisecond}),
		s.Run(kafkatest.Job{ID: s.id("c"), Topic: spring, Partitions: both, AbortEvery: 3}),
		s.RunPlain(plain, time.Millisecond),
		s.Consume(s.id("clean"), spring, kafkatest.ReadCommitted),
	}
	exporter := s.watch()
	exporter.UntilSeries("consumergroup_readable_lag_offsets")

	gaps, longest := 0, 0.0
	for range 1000 {
		page := exporter.Scrape()
		requireNoHang(s, page)
		require.False(s, page.Has("consumergroup_reads_uncommitted"), "a read_committed group was flagged")
		require.False(s, oneNode && page.Has("partition_gap_offsets", "topic", plain), "a plain topic has a gap:\n%s", page)
		for _, held := range page.Find("partition_gap_duration_seconds") {
			gaps, longest = gaps+1, max(longest, float64(held.Value))
		}
	}
	s.Logf("%d gaps in 1000 scrapes, the longest for %.3f s; %d, %d and %d transactions",
		gaps, longest, loads[0].Rounds.Load(), loads[1].Rounds.Load(), loads[2].Rounds.Load())
	require.Less(s, longest, 5.0)
	require.Greater(s, gaps, 500, "the load must show gaps for this test to mean anything")
	for _, load := range loads {
		require.Greater(s, load.Rounds.Load(), int64(5))
	}
}
