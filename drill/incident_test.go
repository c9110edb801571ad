//go:build drill

package drill

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// The notifications of an ordinary incident.
const (
	warned       = "warning firing KafkaTxnLate"
	paged        = "critical firing KafkaTxnPartitionStalled"
	pagedHang    = "critical firing KafkaTxnHanging"
	warningEnded = "warning resolved KafkaTxnLate"
	pageEnded    = "critical resolved KafkaTxnPartitionStalled"
	timedOut     = "warning firing KafkaTxnTimedOut"
)

// play is what happens in one lane.
type play struct {
	lane
	// partitions is the size of the topic that is named after the lane.
	partitions int
	run        func(incident)
}

// incident is a play in progress.
type incident struct {
	testing.TB
	*kafkatest.Stage
	*stack
	lane string
	// since is when the notifications that awaitAlert looks at begin.
	since time.Time
}

// fromNow is the same incident, without the notifications that have come so far.
func (i incident) fromNow() incident {
	i.since = time.Now()
	return i
}

// prepare creates the plays' topics, and returns their lanes.
func prepare(kafka *kafkatest.Stage, plays []play) (lanes []lane) {
	for _, p := range plays {
		kafka.Topic(p.name, p.partitions)
		lanes = append(lanes, p.lane)
	}
	return lanes
}

// perform runs plays side by side. Whatever else each asserts, its receiver must get no noise.
func (s *stack) perform(t *testing.T, name string, kafka *kafkatest.Stage, plays []play) {
	t.Run(name, func(t *testing.T) {
		for _, p := range plays {
			t.Run(p.name, func(t *testing.T) {
				t.Parallel()
				defer func() {
					if assert.Empty(t, s.notifications(p.name).noise()); t.Failed() {
						t.Log(s.notifications(p.name).timeline())
					}
				}()
				p.run(incident{TB: t, Stage: kafka.For(t), stack: s, lane: p.name})
			})
		}
	})
}

// story is the lane's notifications so far, in words. With labels, only those that have such an alert.
func (i incident) story(labels ...string) []string { return i.notifications(i.lane, labels...).story() }

// awaitAlert waits for the lane's first notification that has an alert with this status and these labels.
func (i incident) awaitAlert(status string, labels ...string) (in notification, match alert) {
	i.Helper()
	proctest.Eventually(i, patience, func() error {
		var found bool
		if in, match, found = i.notifications(i.lane).after(i.since).first(status, labels...); !found {
			return fmt.Errorf("no %s alert with %q", status, labels)
		}
		return nil
	})
	return in, match
}

func (i incident) firing(alertname string, labels ...string) alert {
	i.Helper()
	_, found := i.awaitAlert("firing", append(labels, "alertname", alertname)...)
	return found
}

// firedAt is when the receiver first heard of an alert.
func (i incident) firedAt(alertname string, labels ...string) time.Time {
	i.Helper()
	in, _ := i.awaitAlert("firing", append(labels, "alertname", alertname)...)
	return in.arrived
}

// resolved waits for these alerts' resolutions, and for every other alert of the lane to end.
func (i incident) resolved(alertnames ...string) {
	i.Helper()
	start := time.Now()
	for _, name := range alertnames {
		i.awaitAlert("resolved", "alertname", name)
	}
	i.awaitCalm(i, i.lane)
	i.Logf("resolved in %.0f s: %q", time.Since(start).Seconds(), i.story())
}

// requireOneOfEach waits for the end of an incident, which must have sent one warning, one page and their resolutions.
// Word of a timeout may follow.
func (i incident) requireOneOfEach(labels ...string) {
	i.Helper()
	require.ElementsMatch(i, oneOfEach, i.awaitEnd(labels...).story(), labels)
}

var oneOfEach = []string{warned, paged, warningEnded, pageEnded}

// awaitEnd returns an incident's notifications once its warning and its page are resolved.
func (i incident) awaitEnd(labels ...string) history {
	i.Helper()
	for _, name := range []string{"KafkaTxnLate", "KafkaTxnPartitionStalled"} {
		i.awaitAlert("resolved", append(labels, "alertname", name)...)
	}
	return i.notifications(i.lane, labels...).withoutTimeouts()
}

// requireStanding fails if an alert with these labels has been sent as resolved.
func (i incident) requireStanding(labels ...string) {
	i.Helper()
	require.NotEmpty(i, i.story(labels...))
	_, ended, found := i.notifications(i.lane).first("resolved", labels...)
	require.False(i, found, "resolved too early: %v", ended.Labels)
}

func (i incident) requireNoAbortOffered() {
	i.Helper()
	for _, n := range i.notifications(i.lane) {
		require.NotRegexp(i, `kafka-transactions.sh.* abort`, fmt.Sprint(n.Alerts))
	}
}

// abandon opens one transaction on these partitions, and leaves it.
func (i incident) abandon(id string, timeout time.Duration, topic string, partitions ...int32) *kafkatest.Producer {
	i.Helper()
	producer := i.Producer(id, timeout)
	producer.Add(topic, partitions...)
	for _, p := range partitions {
		producer.Write(topic, p)
	}
	return producer
}
