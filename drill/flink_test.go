//go:build drill

package drill

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/clienttest"
	"kafka_txn_exporter/internal/kafkatest"
)

func TestFieldCasesOnFlink(t *testing.T) {
	t.Parallel()
	performOn(t, startForClients(t, kafkatest.Options{}).Stage, []play{{lane{name: "click-sessions"}, 2, flinkIsKilledAndRestored}})
}

// deployFlink uses one id strategy in a client's first lane, and the other in its second.
func deployFlink(i incident, app clienttest.App) deployment {
	job := clienttest.FlinkJob{App: app, Interval: 10 * time.Second, Pooling: strings.HasSuffix(i.lane, "1")}
	flink := clienttest.StartFlink(i, i.Stage, job)
	return deployment{flink.Client, func() {
		flink.Suspend(job)
		flink.Submit(job)
	}}
}

func flinkIsKilledAndRestored(i incident) {
	job := clienttest.FlinkJob{App: i.app(), Interval: 10 * time.Second}
	flink := clienttest.StartFlink(i, i.Stage, job)
	flink.AwaitCommits(job.App, 1)
	time.Sleep(45 * time.Second)
	require.Empty(i, i.story())
	usual := i.query(i, fmt.Sprintf(`kafka_txn_application_usual_duration_seconds{application=%q}`, job.Name))
	require.Len(i, usual, 1)
	assert.InDelta(i, job.Interval.Seconds(), float64(usual[0].Value), 5.5, "within a scrape interval, and the wait for its first record")

	i.killAndAwaitWarning(flink.Client, job.App, flinkPromise)
	advice := i.advice("KafkaTxnLate")
	assert.Regexp(i, `(?s)[Ss]ilent.*Flink.*checkpoint`, advice)

	flink.Restart()
	flink.Submit(job)
	flink.AwaitCommits(job.App, 1)
	i.resolved("KafkaTxnLate")
	require.Equal(i, []string{warned, warningEnded}, i.story())
	i.await(i, time.Second, fmt.Sprintf(`kafka_txn_application_restarts_total{application=%q} > 0`, job.Name))
}

// advice is the text of the lane's first such alert.
func (i incident) advice(alertname string, labels ...string) string {
	i.Helper()
	annotations := i.firing(alertname, labels...).Annotations
	text := annotations["description"] + "\n" + annotations["commands"]
	i.Log(alertname + ":\n" + text)
	return text
}

func flinkNeverReachesACheckpoint(pooling bool) func(incident) {
	return func(i incident) {
		job := clienttest.FlinkJob{App: i.app(), Pooling: pooling, Parallelism: 1, Interval: time.Minute, CrashAfter: 45 * time.Second}
		flink, began := clienttest.StartFlink(i, i.Stage, job), time.Now()
		time.Sleep(2 * job.CrashAfter)
		i.Logf("paged after %.0f s", i.firedAt("KafkaTxnNeverCommits", "application", job.Name).Sub(began).Seconds())
		i.advice("KafkaTxnNeverCommits")
		time.Sleep(job.CrashAfter + nextTurn)
		require.Equal(i, []string{"critical firing KafkaTxnNeverCommits"}, i.story())

		flink.Kill()
		flink.Restart()
		job.CrashAfter, job.Interval = 0, 10*time.Second
		flink.Submit(job)
		i.resolved("KafkaTxnNeverCommits")
	}
}

// slowFlinkJobs run for three checkpoints from their first deploy.
func slowFlinkJobs(i incident) {
	steady := clienttest.FlinkJob{App: clienttest.App{Name: "steady", Topic: i.lane + ".steady"}, Interval: 2 * time.Minute}
	sparse := clienttest.FlinkJob{App: clienttest.App{Name: "sparse", Topic: i.lane + ".sparse"}, Interval: 2 * time.Minute, Parallelism: 1, KeepOneIn: 480}
	i.Topic(steady.Topic, 2)
	i.Topic(sparse.Topic, 1)
	flink := clienttest.StartFlink(i, i.Stage, steady, sparse)
	time.Sleep(3*steady.Interval - time.Minute)
	flink.AwaitCommits(steady.App, 1)
	require.Empty(i, i.story("topic", steady.Topic))
	i.requireUnpaged(2)
}

// The new job knows nothing of the old one's transactions, so nothing will commit or abort them.
func flinkIsRedeployedUnderANewPrefix(cluster *kafkatest.Cluster) func(incident) {
	return func(i incident) {
		old := clienttest.FlinkJob{App: i.app(), Interval: 10 * time.Second, Timeout: 5 * time.Minute}
		flink := clienttest.StartFlink(i, i.Stage, old)
		flink.AwaitCommits(old.App, 4)
		time.Sleep(3 * time.Second) // for both subtasks to write
		flink.KillInside(old.App)
		successor := old
		successor.Name = "successor"
		flink.Restart()
		flink.Submit(successor)

		i.firing("KafkaTxnLate", "application", old.Name)
		advice := i.advice("KafkaTxnPartitionStalled", "application", old.Name)
		assert.Contains(i, advice, "orphan")
		assert.Contains(i, advice, "forceTerminateTransaction")
		assert.Contains(i, advice, "kafka_txn_exporter list")

		orphans := i.listOpen(old.Name)
		require.ElementsMatch(i, clienttest.Open(i, i.Stage, old.App), orphans)
		require.GreaterOrEqual(i, len(orphans), 2)
		i.Producer(orphans[0], time.Minute) // The runbook's way where the tool lacks the command.
		for _, id := range orphans[1:] {
			cluster.Transactions("forceTerminateTransaction", "--transactionalId", id)
		}
		flink.AwaitCommits(successor.App, 2)
		// The subtasks began their transactions a moment apart, so a scrape can fall between their thresholds.
		require.ElementsMatch(i, oneOfEach, i.awaitEnd().withoutAdditions().story())
	}
}

// A pooled id's epoch also rises when Flink takes it for the next checkpoint.
func flinkHasSlowCheckpoints(i incident) {
	job := clienttest.FlinkJob{App: i.app(), Interval: 10 * time.Second, Pooling: true, SlowEvery: 4, SlowBy: 25 * time.Second}
	flink := clienttest.StartFlink(i, i.Stage, job)
	flink.AwaitCommits(job.App, 1)
	time.Sleep(3 * time.Minute)
	i.requireUnpaged(1)
	restarts := i.query(i, fmt.Sprintf(`kafka_txn_application_restarts_total{application=%q}`, job.Name))
	require.Len(i, restarts, 1)
	require.Zero(i, restarts[0].Value)
}
