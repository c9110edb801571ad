//go:build drill

package drill

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// A transaction with this timeout is late, and stalled, at lateAt.
const longTimeout, lateAt = 5 * time.Minute, 30 * time.Second

// copies runs a play in several lanes, each at a random phase within period.
func copies(count int, name string, period time.Duration, run func(incident)) (plays []play) {
	for n := range count {
		plays = append(plays, play{lane{name: fmt.Sprint(name, "-", n)}, 1, func(i incident) {
			time.Sleep(rand.N(period))
			run(i)
		}})
	}
	return plays
}

// timePage abandons a transaction, and requires a warning and a page that names its owner.
// It returns how long after the hold became late each came.
func timePage(i incident, timeout, late time.Duration) (producer *kafkatest.Producer, warning, page time.Duration) {
	producer = i.abandon(i.lane+"-7", timeout, i.lane, 0)
	deadline := i.deadline(producer)
	becameLate := deadline.Add(late - timeout)
	warning, page = i.firedAt("KafkaTxnLate").Sub(becameLate), i.firedAt("KafkaTxnPartitionStalled").Sub(becameLate)
	i.Logf("late at %s; warned %.1f s and paged %.1f s after that", late, warning.Seconds(), page.Seconds())
	require.Positive(i, warning)

	alert := i.firing("KafkaTxnPartitionStalled")
	i.requireOwner(alert.Annotations["description"], alert.Labels["application"], producer.ID)
	i.requireDeadline(alert.Annotations["description"], deadline)
	return producer, warning, page
}

// TestSlowIntervals scrapes and evaluates every 30 s, as many a shared Prometheus does.
func TestSlowIntervals(t *testing.T) {
	const interval = 30 * time.Second
	kafka := kafkatest.Start(t, kafkatest.Options{}).Stage
	plays := copies(10, "dead", interval, func(i incident) {
		producer, _, _ := timePage(i, longTimeout, lateAt)
		time.Sleep(time.Until(i.deadline(producer)))
		i.requireStanding()
		i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
		i.requireOneOfEach()
	})
	startStack(t, kafka, stackOptions{lanes: prepare(kafka, plays), configure: func(c config) {
		c.setScrapeInterval(interval, 10*time.Second)
		c.setRuleInterval(interval)
	}}).perform(t, "incidents", kafka, plays)
}

// TestVmalert runs the shipped rules on VictoriaMetrics, which evaluates them 30 s in the past.
func TestVmalert(t *testing.T) {
	const promise, delay = 45 * time.Second, 30 * time.Second
	stands := func(restart bool) func(incident) {
		return func(i incident) {
			producer, warning, page := timePage(i, longTimeout, lateAt)
			assert.Less(i, max(warning, page), promise)
			if restart {
				i.exporter(i.lane, 0).Stop()
				time.Sleep(20 * time.Second)
				i.exporter(i.lane, 0).Restart()
			}
			time.Sleep(2*delay + resolving)
			i.requireStanding()
			producer.Commit()
			i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
			i.requireOneOfEach()
		}
	}
	kafka := kafkatest.Start(t, kafkatest.Options{}).Stage
	plays := slices.Concat(
		copies(4, "steady", 10*time.Second, stands(false)),
		copies(4, "restart", 10*time.Second, stands(true)),
		copies(4, "crash", 10*time.Second, func(i incident) {
			_, warning, _ := timePage(i, time.Minute, 6*time.Second)
			assert.Less(i, warning, promise)
			i.requireOneOfEach()
		}),
	)
	startStack(t, kafka, stackOptions{lanes: prepare(kafka, plays), ruler: startVictoriaMetrics}).perform(t, "incidents", kafka, plays)
}
