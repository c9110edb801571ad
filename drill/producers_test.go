//go:build drill

package drill

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// Two replicas watch this lane.
func crashedProducer(i incident) {
	i.Commit("crash.reader", i.lane, 0, 0)
	producer := i.abandon("crashed", time.Minute, i.lane, 0)
	deadline := i.deadline(producer)
	i.RunPlain(i.lane, 200*time.Millisecond)

	i.Logf("warned after %.1f s", i.firedAt("KafkaTxnLate").Sub(deadline.Add(-time.Minute)).Seconds())
	description := i.firing("KafkaTxnPartitionStalled", "application", "crashed").Annotations["description"]
	i.requireOwner(description, "crashed", producer.ID)
	i.requireDeadline(description, deadline)
	require.Regexp(i, `(?s)withheld: at least \d+.*"crash.reader"`, description)

	i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
	require.ElementsMatch(i, []string{"KafkaTxnLate", "KafkaTxnPartitionStalled", "KafkaTxnStuckConfirmed", "KafkaTxnNearTimeout"}, i.fired(i, i.lane))
	i.requireOneOfEach()
	i.requireNoAbortOffered()
	i.await(i, 10*time.Second, `kafka_txn_late_holds_ended_total{cluster="crash", outcome="timed_out"} == 1`)
	page := i.slackPage("crashed")
	i.Log(page.Title + "\n" + page.Text)
}

// flinkPartitions is few, because rendering a wide job would delay the alerts of every other lane.
const flinkPartitions = 12

func deadFlinkJob(i incident) {
	producer := i.abandon("flink-0-17", maxTimeout, i.lane, kafkatest.Partitions(flinkPartitions)...)
	description := i.firing("KafkaTxnPartitionStalled").Annotations["description"]
	i.requireDeadline(description, i.deadline(producer))
	require.Contains(i, description, "checkpoint")
	i.await(i, time.Minute, `ALERTS{cluster="flink", alertname="KafkaTxnNearTimeout"}`)
	time.Sleep(nextTurn)
	require.Equal(i, []string{warned, paged}, i.story())
	require.Len(i, i.notifications(i.lane)[1].Alerts, flinkPartitions)
	i.requireNoAbortOffered()

	producer.Commit() // The restored job commits it.
	i.resolved("KafkaTxnLate", "KafkaTxnPartitionStalled")
}

func commitNeverEnds(i incident) {
	withGap, without := i.Producer("with-gap", time.Minute), i.Producer("no-gap", time.Minute)
	withGap.FenceCoordinator(i.lane, 0)
	withGap.Open(i.lane, 0)
	withGap.Commit()
	i.firing("KafkaTxnCoordinatorStuck", "transactional_id", withGap.ID)

	without.FenceCoordinator(i.lane, 1)
	without.Add(i.lane, 1)
	without.Commit()
	i.firing("KafkaTxnCoordinatorStuck", "transactional_id", without.ID)
	require.Len(i, i.story("application", "with-gap"), 2, "one warning and one page")
	require.NotContains(i, i.fired(i, i.lane), "KafkaTxnHanging")
	i.requireNoAbortOffered()
}

// overTheCap is more partitions than get series of their own.
const overTheCap = 210

// The wide job has the shortest timeout, so each of its holds looks worse than the other two.
func wideJob(i incident) {
	older := i.abandon("older", 5*time.Minute, i.lane, overTheCap)
	i.firing("KafkaTxnPartitionStalled", "partition", fmt.Sprint(overTheCap))
	wide, began := i.abandon("wide-0-1", 150*time.Second, i.lane, kafkatest.Partitions(overTheCap)...), time.Now()
	i.firing("KafkaTxnPartitionStalled", "partition", "0")
	newer := i.abandon("newer", 5*time.Minute, i.lane, overTheCap+1)
	time.Sleep(time.Until(began.Add(2 * time.Minute))) // It overtook the older one within 45 s.

	require.NotEmpty(i, i.query(i, `kafka_txn_dropped_series{cluster="wide"} > 0`), "the cap must be full")
	for _, partition := range []int{0, overTheCap, overTheCap + 1} {
		assert.ElementsMatch(i, []string{warned, paged}, i.story("partition", fmt.Sprint(partition)), "partition %d", partition)
	}
	i.requireStanding()
	page := i.slackPage("wide")
	require.Contains(i, page.Title+page.Text, fmt.Sprint(overTheCap, " partitions"))

	for _, producer := range []*kafkatest.Producer{older, wide, newer} {
		producer.Commit()
	}
	for _, application := range []string{"older", "wide", "newer"} {
		i.requireOneOfEach("application", application)
	}
}
