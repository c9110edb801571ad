//go:build drill

package drill

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// TestLastEpoch leaves a transaction that the coordinator of Kafka 4.1.0 cannot time out.
func TestLastEpoch(t *testing.T) {
	cluster := startForClients(t, kafkatest.Options{Version: "4.1.0"})
	cluster.Topic("exhausted", 1)
	producer := cluster.ExhaustedProducer("ledger-0", 10*time.Second, "exhausted")
	performOn(t, cluster.Stage, []play{{lane{name: "exhausted"}, 1, func(i incident) {
		start := producer.Write(i.lane, 0)
		assert.Contains(i, i.advice("KafkaTxnCoordinatorStuck", "application", "ledger"), "abort --start-offset")
		time.Sleep(2 * nextTurn)
		producer.AwaitState("Ongoing")
		require.Contains(i, cluster.Nodes[0].Output(), "Cannot fence producer")
		require.Equal(i, []string{"critical firing KafkaTxnCoordinatorStuck"}, i.story("severity", "critical"))

		// The runbook's steps.
		assert.Regexp(i, `32767\s+Ongoing`, cluster.Transactions("describe", "--transactional-id", producer.ID))
		assert.Regexp(i, fmt.Sprintf(`(?m)\s%d\s*$`, start), cluster.Transactions("describe-producers", "--topic", i.lane, "--partition", "0"))
		cluster.Transactions("abort", "--topic", i.lane, "--partition", "0", "--start-offset", fmt.Sprint(start))
		for _, alertname := range []string{"KafkaTxnCoordinatorStuck", "KafkaTxnLate"} {
			i.awaitAlert("resolved", "alertname", alertname)
		}
		require.Empty(i, i.query(i, `kafka_txn_partition_gap_offsets > 0`))
		time.Sleep(nextTurn)
		require.Len(i, i.story("severity", "critical"), 2, "one page and its end")
	}}})
}
