//go:build e2e

package e2e

import (
	"regexp"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// replaceBroker kills broker 0, and for a while lets its address reach broker 0 of another cluster. Then the
// real one returns. The exporter must keep to its own cluster, and the pages of that while are returned.
func replaceBroker(s scene, exporter *exportertest.Exporter, stranger *kafkatest.Cluster) (pages []exportertest.Page) {
	stranger.For(s).Topic(s.id("theirs"), 5)
	scope := exporter.UntilSeries(blocker, "cause", "ongoing").Label("scope", "scope_info")
	require.Contains(s, scope, s.cluster.ID)

	dead := s.cluster.Nodes[0]
	dead.Kill()
	exporter.Until(5*time.Second, func(page exportertest.Page) bool { return page.Value("broker_up", "broker", "0") == 0 })
	undo := dead.Redirect(s, stranger.Nodes[0])
	// This ends before the dead broker's session, so its cluster lists it throughout.
	exporter.For(8*time.Second, func(page exportertest.Page) {
		require.Equal(s, scope, page.Label("scope", "scope_info"), "it switched clusters")
		pages = append(pages, page)
	})
	for _, page := range pages {
		require.Zero(s, page.Value("broker_up", "broker", "0"))
		require.EqualValues(s, 1, page.Value("watched_partitions"))
		require.True(s, page.Has(blocker, "topic", s.topic), "the hold is not forgotten:\n%s", page)
		requireNoHang(s, page)
	}
	why := regexp.MustCompile(`.*another cluster.*`).FindString(exporter.Output())
	require.Contains(s, why, s.cluster.ID, exporter.Output())
	require.Contains(s, why, stranger.ID)

	undo()
	dead.Restart()
	page := exporter.Until(time.Minute, func(page exportertest.Page) bool {
		return len(page.Find("broker_up")) == len(s.Addrs) && allOnes(page, "broker_up") && page.Has(blocker, "cause", "ongoing")
	})
	require.Equal(s, scope, page.Label("scope", "scope_info"))
	return pages
}

func oneAddressReused(s scene, stranger *kafkatest.Cluster) {
	s.TopicOn(s.topic, 1)
	s.Producer(s.id("producer"), 5*time.Minute).Open(s.topic, 0)
	for _, page := range replaceBroker(s, s.watch(), stranger) {
		require.EqualValues(s, 1, page.Value("up"))
		require.EqualValues(s, 1, page.Value("partition_gap_offsets"), "the other brokers are still read")
	}
}

// Every configured server now names the other cluster, but not for long enough to be followed.
func onlyAddressReused(s scene, stranger *kafkatest.Cluster) {
	s.Topic(s.topic, 1)
	s.Producer(s.id("producer"), 5*time.Minute).Open(s.topic, 0)
	for _, page := range replaceBroker(s, s.watch(), stranger) {
		require.Zero(s, page.Value("up"))
	}
}
