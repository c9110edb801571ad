package probe

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestAWatchSeesACommitWhoseTransactionEndsBeforeTheNextCollection(t *testing.T) {
	cluster := kafkatest.StartFake(t, 2, kfake.SeedTopics(1, "t"))
	all := func(string) bool { return true }
	probe := New(Options{
		Servers: cluster.Addrs, WatchTopic: all, WatchGroup: all, Groups: true, AuditInterval: time.Hour,
		Dial: func(addr, clusterID string, meter *kafka.Meter) Conn {
			return kafka.NewBroker(addr, clusterID, kafka.Security{}, meter)
		},
	})
	defer probe.Close()
	collect := func(focus snapshot.GroupFocus) *snapshot.Snapshot {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		return probe.Collect(ctx, snapshot.Focus{GroupFocus: focus})
	}

	var watches []snapshot.CommitWatch
	for _, group := range []string{"dirty", "clean", "beyond"} {
		cluster.Commit(group, "t", 0, 0)
		watches = append(watches, snapshot.CommitWatch{Group: group, Topic: "t", Partitions: []int32{0}})
	}
	producer, stable := cluster.Producer("writer", time.Minute), cluster.Plain("t", 0, 5)
	end := producer.Open("t", 0) + 1
	collect(snapshot.GroupFocus{CommitWatches: watches})
	time.Sleep(time.Second)
	for group, offset := range map[string]int64{"dirty": end, "clean": stable, "beyond": end + 100} {
		cluster.Commit(group, "t", 0, offset)
	}
	time.Sleep(time.Second)
	producer.Commit()
	require.Equal(t, watches[:1], collect(snapshot.GroupFocus{}).CommitsAboveLSO)
	require.Empty(t, collect(snapshot.GroupFocus{}).CommitsAboveLSO, "a sighting counts once")
}
