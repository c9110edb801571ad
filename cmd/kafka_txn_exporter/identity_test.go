package main

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

func TestAnAddressThatChangesHandsCountsAsDown(t *testing.T) {
	own := kafkatest.StartFake(t, 1, kfake.ClusterID("own"), kfake.SeedTopics(1, "t"))
	exporter := watch(t, own)
	scope := exporter.Scrape().Label("scope", "scope_info")
	own.Server.Close()
	addr, err := net.ResolveTCPAddr("tcp", own.Addrs[0])
	require.NoError(t, err)
	kafkatest.StartFake(t, 1, kfake.ClusterID("other"), kfake.SeedTopics(5, "t"), kfake.Ports(addr.Port))

	exporter.For(time.Second, func(page exportertest.Page) {
		require.Zero(t, page.Value("up"))
		require.Equal(t, scope, page.Label("scope", "scope_info"))
		require.EqualValues(t, 1, page.Value("unreadable_partitions"))
	})
	require.Regexp(t, `(?s)msg=Starting version=.*msg="Watching cluster" cluster_id=own.*another cluster: the cluster id is ."other.", not ."own`, exporter.Output())
}

func TestOneStaleServerDoesNotChooseTheCluster(t *testing.T) {
	other, own := kafkatest.StartFake(t, 1, kfake.ClusterID("other")), kafkatest.StartFake(t, 2, kfake.ClusterID("own"))
	for _, servers := range []string{other.Servers() + "," + own.Servers(), own.Addrs[0] + "," + other.Servers()} {
		require.Equal(t, "own .*", exportertest.Start(t, "--kafka.server="+servers).Scrape().Label("scope", "scope_info"))
	}
}
