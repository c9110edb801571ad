package probe

import (
	"context"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// probeOf reads a fake cluster through connections that the test can wrap.
func probeOf(t *testing.T, cluster *kafkatest.Fake, wrap func(Conn) Conn) (_ *Probe, collect func(snapshot.GroupFocus) *snapshot.Snapshot) {
	all := func(string) bool { return true }
	probe := New(Options{
		Servers: cluster.Addrs, WatchTopic: all, WatchGroup: all, Groups: true, AuditInterval: time.Hour,
		Dial: func(addr, clusterID string, meter *kafka.Meter) Conn {
			return wrap(kafka.NewBroker(addr, clusterID, kafka.Security{}, meter))
		},
	})
	t.Cleanup(probe.Close)
	return probe, func(focus snapshot.GroupFocus) *snapshot.Snapshot {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		return probe.Collect(ctx, snapshot.Focus{GroupFocus: focus})
	}
}

// usedConn is in the set from a request until it is closed.
type usedConn struct {
	Conn
	open *sync.Map
}

func (c usedConn) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	c.open.Store(c.Conn, true)
	return c.Conn.Request(ctx, req)
}

func (c usedConn) Close() {
	c.Conn.Close()
	c.open.Delete(c.Conn)
}

func TestClosingAProbeEndsItsWatch(t *testing.T) {
	cluster, open := kafkatest.StartFake(t, 1, kfake.SeedTopics(1, "t")), new(sync.Map)
	probe, collect := probeOf(t, cluster, func(conn Conn) Conn { return usedConn{conn, open} })
	connections := func() int { return len(maps.Collect(open.Range)) }
	cluster.Commit("g", "t", 0, 0)
	collect(snapshot.GroupFocus{})
	before := connections()
	collect(snapshot.GroupFocus{CommitWatches: []snapshot.CommitWatch{{Group: "g", Topic: "t", Partitions: []int32{0}}}})
	require.Eventually(t, func() bool { return connections() == before+1 }, 4*time.Second, time.Millisecond)
	probe.Close()
	// Left alone, it would look for a commit for over 5 s.
	require.Eventually(t, func() bool { return connections() == 0 }, 3*time.Second, time.Millisecond)
}

func TestAWatchSeesACommitWhoseTransactionEndsBeforeTheNextCollection(t *testing.T) {
	cluster := kafkatest.StartFake(t, 2, kfake.SeedTopics(1, "t"))
	_, collect := probeOf(t, cluster, func(conn Conn) Conn { return conn })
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
