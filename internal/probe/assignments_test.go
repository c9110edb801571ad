package probe

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestAGroupIsMixedIfItsMembersSubscribeToDifferentTopics(t *testing.T) {
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(2, "a", "b"))
	for group, topics := range map[string][]string{"alike": {"a", "a"}, "mixed": {"a", "b"}} {
		for _, topic := range topics {
			cluster.Member(group, topic, nil, kgo.HeartbeatInterval(100*time.Millisecond))
		}
	}
	_, collect := probeOf(t, cluster, func(conn Conn) Conn { return conn })
	require.Eventually(t, func() bool {
		mixed := map[string]bool{}
		for _, group := range collect(snapshot.GroupFocus{Assignments: []string{"alike", "mixed"}}).Groups {
			if len(group.Assignment["a"]) == 2 {
				mixed[group.Name] = group.Mixed
			}
		}
		return maps.Equal(mixed, map[string]bool{"alike": false, "mixed": true})
	}, 30*time.Second, 50*time.Millisecond)
}
