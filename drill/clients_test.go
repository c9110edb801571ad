//go:build drill

package drill

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/clienttest"
	"kafka_txn_exporter/internal/kafkatest"
)

// How soon a dead producer must be heard of: with a timeout of a minute or less, and with Flink's of 15 minutes.
const promise, flinkPromise = 15 * time.Second, 30 * time.Second

// deployment is a running client, and how to restart it cleanly.
type deployment struct {
	*clienttest.Client
	restart func()
}

// realClient is one kind of client, and how long each of its deaths took to reach the receiver.
type realClient struct {
	name   string
	deploy func(incident, clienttest.App) deployment
	// healthy is how long it runs after each start.
	healthy, worst time.Duration

	mu   sync.Mutex
	took []time.Duration
}

// TestClients deploys each real client, restarts it cleanly, and kills it inside a transaction.
func TestClients(t *testing.T) {
	const lanesPerClient, trials = 2, 3
	clients := []*realClient{
		{name: "flink", deploy: deployFlink, healthy: 45 * time.Second, worst: flinkPromise},
		{name: "streams", healthy: 20 * time.Second, worst: promise, deploy: func(i incident, app clienttest.App) deployment {
			i.Topic(app.Topic+".in", 1)
			i.Cleanup(i.RunPlain(app.Topic+".in", 100*time.Millisecond).Stop)
			return process(clienttest.Streams(i, i.Stage, app, app.Topic+".in"))
		}},
		{name: "connect", healthy: 20 * time.Second, worst: promise, deploy: func(i incident, app clienttest.App) deployment {
			return process(clienttest.Connect(i, i.Stage, app))
		}},
		{name: "spring", healthy: 20 * time.Second, worst: promise, deploy: func(i incident, app clienttest.App) deployment {
			return process(clienttest.Spring(i, i.Stage, app))
		}},
		{name: "librdkafka", healthy: 20 * time.Second, worst: promise, deploy: func(i incident, app clienttest.App) deployment {
			return process(clienttest.Librdkafka(i, i.Stage, clienttest.Loader{App: app, Lengths: seconds(2)}))
		}},
	}
	var plays []play
	for _, client := range clients {
		for n := range lanesPerClient {
			plays = append(plays, play{lane{name: fmt.Sprint(client.name, n)}, 1, func(i incident) {
				for trial := range trials {
					client.trial(i, trial)
				}
			}})
		}
	}
	performOn(t, startForClients(t, kafkatest.Options{}).Stage, plays)
	for _, client := range clients {
		slices.Sort(client.took)
		t.Logf("%-10s from kill -9 to the webhook: %v", client.name, client.took)
	}
}

// startForClients starts Kafka as in production: it checks transactional writes, and replicates the topics that clients create.
func startForClients(t *testing.T, opts kafkatest.Options) *kafkatest.Cluster {
	opts.Properties = map[string]string{
		"transaction.partition.verification.enable": "true", "default.replication.factor": fmt.Sprint(max(opts.Nodes, 1)),
	}
	return kafkatest.Start(t, opts)
}

func performOn(t *testing.T, kafka *kafkatest.Stage, plays []play) {
	startStack(t, kafka, stackOptions{lanes: prepare(kafka, plays)}).perform(t, "lanes", kafka, plays)
}

// Each trial has an application of its own, so that none learns from the last.
func (client *realClient) trial(i incident, n int) {
	topic := fmt.Sprintf("%s.%c", i.lane, 'a'+n)
	app := clienttest.App{Name: topic + "-orders", Topic: topic}
	i.Topic(topic, 2)
	running := client.deploy(i, app)
	running.AwaitCommits(app, 1)
	time.Sleep(client.healthy)
	if n == 0 {
		running.restart()
		running.AwaitCommits(app, 1)
		time.Sleep(client.healthy)
		assert.Empty(i, i.story(), "from the first deploy through a clean restart")
	}
	i.await(i, time.Minute, fmt.Sprintf(`kafka_txn_application_open_transactions{application=%q}`, app.Name))
	time.Sleep(rand.N(10 * time.Second)) // a random phase of Flink's checkpoints
	assert.Empty(i, i.story("application", app.Name), "while it is healthy")

	took := i.killAndAwaitWarning(running.Client, app, client.worst)
	client.mu.Lock()
	defer client.mu.Unlock()
	client.took = append(client.took, took)
}

// killAndAwaitWarning returns how long after its death the receiver was warned of an application.
func (i incident) killAndAwaitWarning(client *clienttest.Client, app clienttest.App, within time.Duration) time.Duration {
	i.Helper()
	died := client.KillInside(app)
	i.since = died
	took := i.firedAt("KafkaTxnLate", "application", app.Name).Sub(died).Round(100 * time.Millisecond)
	i.Logf("%s died at %s, and was warned of after %s", app.Name, died.Format(time.TimeOnly), took)
	assert.LessOrEqual(i, took, within)
	return took
}

func process(client *clienttest.Client) deployment {
	return deployment{client, func() {
		client.Stop()
		client.Restart()
	}}
}

func seconds(counts ...int) (lengths []time.Duration) {
	for _, count := range counts {
		lengths = append(lengths, time.Duration(count)*time.Second)
	}
	return lengths
}

// app is the application that is named after the lane, and writes to its topic.
func (i incident) app() clienttest.App { return clienttest.App{Name: i.lane, Topic: i.lane} }

// requireUnpaged fails if the lane has had anything but a few warnings.
func (i incident) requireUnpaged(warnings int) {
	i.Helper()
	var fired history
	for _, n := range i.notifications(i.lane) {
		require.Equal(i, "warning", n.Receiver)
		if n.Status == "firing" {
			fired = append(fired, n)
		}
	}
	i.Logf("%d warnings%s", len(fired), fired.timeline())
	require.LessOrEqual(i, len(fired), warnings)
}
