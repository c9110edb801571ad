//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// TestSlowCoordinator hands a live transaction's state partition to a broker that is busy creating logs. That broker
// leads the partition for seconds before it coordinates it. Meanwhile no broker lists the id, and none gives an error.
func TestSlowCoordinator(t *testing.T) {
	// A broker takes up new partitions in the order of their hashes, and coordinates after the last. This one comes early.
	const home = 2
	// A proof takes two collections, a second apart.
	const longEnough = 2 * time.Second

	cluster := kafkatest.Start(t, kafkatest.Options{Nodes: 3, Properties: map[string]string{snapshot.PartitionVerification: "true"}})
	alone(t, cluster, "live", func(s scene) {
		s.TopicOn(s.topic, 0)
		producer := s.Producer(s.idOn(home), 10*time.Minute)
		producer.Open(s.topic, 0)
		s.Move(snapshot.StateTopic, home, 0, 1, 2)
		exporter := s.watch()

		// The staging is a race, so it has several tries.
		burden := 2500
		for n := range 5 {
			next := int32(n+1) % 3
			replicas := []int32{next, (next + 1) % 3, (next + 2) % 3}
			exporter.UntilSeries(blocker, "cause", "ongoing")
			s.Assign(snapshot.StateTopic, home, replicas...)
			start := time.Now()
			// While the broker works on the first topic, the second and the election queue up as one change.
			s.Burden(next, fmt.Sprint("first-", n), burden/5)
			s.Burden(next, fmt.Sprint("second-", n), burden)
			s.Move(snapshot.StateTopic, home, replicas...)

			unseen := scrapeUntilCoordinated(s, exporter, s.Client().Broker(int(next)), home)
			s.Logf("with %d partitions, the new leader hid the id for %.1f s", burden, unseen.Seconds())
			if unseen > longEnough {
				exporter.UntilSeries(blocker, "cause", "ongoing")
				producer.Commit()
				exporter.UntilGone(blocker)
				return
			}
			if time.Since(start) < 2*longEnough { // This machine is too fast for the burden.
				burden = min(2*burden, 10000)
			}
		}
		s.Fatal("no broker was slow enough to coordinate")
	})
}

// scrapeUntilCoordinated returns for how long the pages said unknown while the broker led in silence.
func scrapeUntilCoordinated(s scene, exporter *exportertest.Exporter, broker *kgo.Broker, statePartition int32) (unseen time.Duration) {
	var since time.Time
	exporter.Until(3*time.Minute, func(page exportertest.Page) bool {
		requireNoHang(s, page)
		listed, err := listedByLeader(s, broker, statePartition)
		if err != nil || listed > 0 {
			return listed > 0
		}
		if since.IsZero() {
			since = time.Now() // This page may be from before the election.
			return false
		}
		require.Equal(s, "unknown", page.Label("cause", blocker))
		unseen = time.Since(since)
		return false
	})
	return unseen
}

// listedByLeader counts the ids that a broker lists. It fails unless the broker answers as the state partition's leader.
func listedByLeader(s scene, broker *kgo.Broker, statePartition int32) (int, error) {
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: snapshot.StateTopic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: statePartition, CurrentLeaderEpoch: -1, Timestamp: -1},
	}}}
	offsets, err := req.RequestWith(s.Context(), broker)
	require.NoError(s, err)
	listing, err := kmsg.NewPtrListTransactionsRequest().RequestWith(s.Context(), broker)
	require.NoError(s, err)
	return len(listing.TransactionStates), errors.Join(kerr.ErrorForCode(offsets.Topics[0].Partitions[0].ErrorCode), kerr.ErrorForCode(listing.ErrorCode))
}
