//go:build drill

package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafka_txn_exporter/internal/clienttest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// TestApplications has real clients do what looks like trouble and is not, and the reverse.
func TestApplications(t *testing.T) {
	cluster := startForClients(t, kafkatest.Options{})
	performOn(t, cluster.Stage, []play{
		{lane{name: "looping"}, 1, flinkNeverReachesACheckpoint(false)},
		{lane{name: "looping-pool"}, 1, flinkNeverReachesACheckpoint(true)},
		{lane{name: "slow"}, 1, slowFlinkJobs},
		{lane{name: "spiky"}, 1, flinkHasSlowCheckpoints},
		{lane{name: "abandoned"}, 2, flinkIsRedeployedUnderANewPrefix(cluster)},
		{lane{"wordcount", []watch{{topics: "^(wordcount.*|" + snapshot.OffsetsTopic + ")$"}}}, 1, streamsIsKilled},

		{lane{name: "ahead"}, 1, diesBesideLongTransactions(-3 * time.Second)},
		{lane{name: "behind"}, 1, diesBesideLongTransactions(10 * time.Second)},
		{lane{name: "long"}, 1, longTransactionsThenDeath},
		{lane{name: "uneven"}, 1, everyNinthIsLong(time.Second / 2)},
		{lane{name: "uneven-silent"}, 1, everyNinthIsLong(time.Minute)},
		{lane{name: "snapshot"}, 1, snapshotOutlastsTimeout},
	})
}

func streamsIsKilled(i incident) {
	app, from := i.app(), i.lane+".in"
	i.Topic(from, 1)
	input := i.RunPlain(from, 100*time.Millisecond)
	streams := clienttest.Streams(i, i.Stage, app, from)
	streams.AwaitCommits(app, 30)
	require.Empty(i, i.story())

	i.killAndAwaitWarning(streams, app, promise)
	advice := i.advice("KafkaTxnLate", "topic", app.Topic)
	assert.Regexp(i, `(?s)Streams.*replays`, advice)
	assert.NotRegexp(i, `lost|Flink|checkpoint`, advice)
	for _, a := range i.notifications(i.lane)[0].Alerts {
		assert.Equal(i, app.Name, a.Labels["application"], a.Labels["topic"])
	}
	i.resolved("KafkaTxnLate")

	input.Stop()
	streams.Restart()
	written := i.Plain(from, 0, 1)
	require.Equal(i, written, i.countCommitted(app.Topic, written), "Streams replays what was aborted")
	require.Equal(i, []string{warned, warningEnded}, i.story())
}

// countCommitted reads a topic's committed records until it has this many, or its patience ends.
func (i incident) countCommitted(topic string, want int64) (count int64) {
	ctx, cancel := context.WithTimeout(i.Context(), patience)
	defer cancel()
	reader := i.Client(kgo.ConsumeTopics(topic), kafkatest.ReadCommitted)
	for count < want && ctx.Err() == nil {
		count += int64(reader.PollFetches(ctx).NumRecords())
	}
	return count
}

// The producer dies this long after a neighbour on its partition begins a transaction of 50 s.
func diesBesideLongTransactions(offset time.Duration) func(incident) {
	return func(i incident) {
		const length = 50 * time.Second
		neighbour := clienttest.Loader{App: clienttest.App{Name: i.lane + ".batch", Topic: i.lane}, Lengths: []time.Duration{length}, Timeout: 5 * time.Minute}
		clienttest.Librdkafka(i, i.Stage, neighbour).AwaitCommits(neighbour.App, 1)
		second := time.Now()
		victim := clienttest.Librdkafka(i, i.Stage, clienttest.Loader{App: i.app(), Lengths: seconds(2)})
		time.Sleep(time.Until(second.Add(2*length + offset)))
		require.Empty(i, i.story())

		i.killAndAwaitWarning(victim, i.app(), promise)
		i.firing("KafkaTxnTimedOut", "application", i.lane)
		i.advice("KafkaTxnTimedOut")
		assert.Empty(i, i.story("application", neighbour.Name))
	}
}

func longTransactionsThenDeath(i incident) {
	loader := clienttest.Librdkafka(i, i.Stage, clienttest.Loader{App: i.app(), Lengths: seconds(40)})
	loader.AwaitCommits(i.app(), 5)
	time.Sleep(rand.N(35 * time.Second))
	i.requireUnpaged(1)
	i.await(i, time.Minute, fmt.Sprintf(`ALERTS{alertname="KafkaTxnUnsafeConfig", application=%q, setting="transaction.timeout.ms"}`, i.lane))
	i.killAndAwaitWarning(loader, i.app(), promise)
	i.firing("KafkaTxnTimedOut", "application", i.lane)
}

func everyNinthIsLong(writeEvery time.Duration) func(incident) {
	return func(i incident) {
		const round = 56 * time.Second
		loader := clienttest.Librdkafka(i, i.Stage, clienttest.Loader{
			App: i.app(), Lengths: seconds(2, 2, 2, 2, 2, 2, 2, 2, 40), WriteEvery: writeEvery, Timeout: 5 * time.Minute,
		})
		loader.AwaitCommits(i.app(), 1)
		time.Sleep(round + nextTurn)
		first := i.story("alertname", "KafkaTxnLate")
		time.Sleep(5 * round)
		loader.AwaitCommits(i.app(), 1)
		i.requireUnpaged(min(len(first), 1))
	}
}

func snapshotOutlastsTimeout(i incident) {
	rows := clienttest.Loader{App: i.app(), Lengths: seconds(80)}
	loader := clienttest.Librdkafka(i, i.Stage, rows)
	i.firing("KafkaTxnTimedOut", "application", i.lane)
	first := i.notifications(i.lane)[0].Alerts[0]
	advice := i.advice(first.Labels["alertname"])
	assert.Regexp(i, `(?s)still writing.*[Rr]aise.*timeout.*commit sooner`, advice)
	assert.NotRegexp(i, `[Rr]estore|Flink|Streams`, advice)
	i.advice("KafkaTxnNeverCommits", "application", i.lane)

	loader.Kill() // A clean stop would commit.
	rows.Timeout = 5 * time.Minute
	clienttest.Librdkafka(i, i.Stage, rows)
	i.awaitAlert("resolved", "alertname", "KafkaTxnNeverCommits")
	i.Log(i.notifications(i.lane).timeline())
}
