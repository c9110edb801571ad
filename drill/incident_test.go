//go:build drill

package drill

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// incident is one lane's play. Its topic is named after the lane.
type incident struct {
	testing.TB
	*kafkatest.Stage
	*stack
	cluster *kafkatest.Cluster
	lane    string
}

func (i incident) firing(alertname string, labels ...string) alert {
	i.Helper()
	_, found := i.awaitAlert(i, i.lane, "firing", append(labels, "alertname", alertname)...)
	return found
}

func (i incident) resolved(alertnames ...string) {
	i.Helper()
	start := time.Now()
	for _, name := range alertnames {
		i.awaitAlert(i, i.lane, "resolved", "alertname", name)
	}
	i.awaitCalm(i, i.lane)
	i.Logf("resolved in %.0f s: %q", time.Since(start).Seconds(), i.story(i.lane))
}

func (i incident) requireNoAbortOffered() {
	for _, n := range i.notifications(i.lane) {
		require.NotContains(i, fmt.Sprint(n.Alerts), "kafka-transactions.sh")
	}
}
