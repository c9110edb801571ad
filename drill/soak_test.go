//go:build drill

package drill

import (
	"fmt"
	"testing"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafka_txn_exporter/internal/clienttest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
	"kafka_txn_exporter/internal/snapshot"
)

const soakLength = 30 * time.Minute

func soakApp(name string) clienttest.App { return clienttest.App{Name: name, Topic: "soak." + name} }

var (
	soakJobs = []clienttest.FlinkJob{
		{App: soakApp("rescaled"), Interval: 10 * time.Second},
		{App: soakApp("pooled"), Interval: 2 * time.Second, Pooling: true},
		{App: soakApp("minutely"), Interval: time.Minute},
		{App: soakApp("slowed"), Interval: 10 * time.Second, Pooling: true, SlowEvery: 30, SlowBy: 25 * time.Second},
		{App: soakApp("sparse"), Interval: 2 * time.Minute, Parallelism: 1, KeepOneIn: 480},
		{App: soakApp("sparse-pooled"), Interval: 30 * time.Second, Pooling: true, KeepOneIn: 60},
	}
	soakOthers = []string{"wordcount", "cdc-orders", "checkout", "loader", "replay"}
	// newBehaviours is how often an application does something that it has not done before, which may warn.
	// A sparse job's first long silence is one, and so is a later one that is half as long again.
	newBehaviours = map[string]int{"slowed": 1, "sparse": 2, "sparse-pooled": 2}
)

// TestSoak runs healthy real clients through the disruptions of ordinary operation, with nothing learned beforehand.
func TestSoak(t *testing.T) {
	cluster := startForClients(t, kafkatest.Options{Nodes: 3})
	applications := soakOthers
	for _, job := range soakJobs {
		applications = append(applications, job.Name)
	}
	for _, name := range append(applications, "input", "recreated") {
		cluster.Topic(soakApp(name).Topic, 3)
	}
	s := startStack(t, cluster.Stage, stackOptions{
		lanes: []lane{{name: "soak", watches: []watch{{topics: ".*"}}}},
		configure: func(c config) {
			c.addRules(`[{alert: PlainGap, expr: kafka_txn_partition_gap_offsets > 0, for: 30s, labels: {severity: info}},
				{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: soak.wordcount}, expr: vector(120)},
				{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: soak.minutely}, expr: vector(300)}]`)
		},
	})
	i := incident{TB: t, Stage: cluster.Stage, stack: s, lane: "soak"}
	flink := startSoakClients(i)

	start, halfway := time.Now(), map[string]int64{}
	for n, d := range soakDisruptions(i, cluster, flink) {
		time.Sleep(time.Until(start.Add(time.Duration(n+2) * 3 * time.Minute)))
		if len(halfway) == 0 && time.Since(start) >= soakLength/2 { // after the brokers' restart
			for _, name := range applications {
				halfway[name] = clienttest.StableOffsets(t, cluster.Stage, soakApp(name))
			}
		}
		began := time.Now()
		d.do()
		t.Logf("%s: %s, for %.0f s; %q", began.Format(time.TimeOnly), d.name, time.Since(began).Seconds(), i.story())
	}
	time.Sleep(time.Until(start.Add(soakLength)))

	length := model.Duration(time.Since(start).Round(time.Second))
	firings, scrapes := s.countFirings(t, "PlainGap", start)
	t.Logf(`%s, %v partition-scrapes with a gap; "gap > 0 for 30 s" fired %d times, and was firing for %d of them`, length,
		s.query(t, fmt.Sprintf("sum(count_over_time(kafka_txn_partition_gap_offsets[%s]))", length))[0].Value, firings, scrapes)
	t.Log(s.query(t, `{__name__=~"kafka_txn_application_(usual_.*|restarts_total|timeouts_total)"}`))
	requireOnlyNewBehaviourWarned(i)
	for _, name := range applications {
		assert.Greater(t, clienttest.StableOffsets(t, cluster.Stage, soakApp(name)), halfway[name], "%s no longer commits", name)
	}
}

func startSoakClients(i incident) *clienttest.Flink {
	input := soakApp("input").Topic
	i.RunPlain(input, 200*time.Millisecond)
	clienttest.Streams(i, i.Stage, soakApp("wordcount"), input)
	clienttest.Connect(i, i.Stage, soakApp("cdc-orders"))
	clienttest.Spring(i, i.Stage, soakApp("checkout"))
	clienttest.Librdkafka(i, i.Stage, clienttest.Loader{App: soakApp("loader"), Lengths: seconds(20)})
	i.Run(kafkatest.Job{ID: "replay", Topic: soakApp("replay").Topic, Open: 2 * time.Second, WriteEvery: time.Second, Stamp: time.Now().AddDate(-1, 0, 0)})
	for _, name := range []string{"wordcount", "minutely"} {
		i.Consume(soakApp(name).Topic, soakApp(name).Topic, kafkatest.ReadCommitted)
	}
	return clienttest.StartFlink(i, i.Stage, soakJobs...)
}

type disruption struct {
	name string
	do   func()
}

func soakDisruptions(i incident, cluster *kafkatest.Cluster, flink *clienttest.Flink) []disruption {
	rescale := func(parallelism int) func() {
		return func() {
			job := soakJobs[0]
			flink.Suspend(job)
			job.Parallelism = parallelism
			flink.Submit(job)
		}
	}
	moveLeaders := func() {
		for _, topic := range []string{"soak.wordcount", "soak.minutely", "soak.loader", snapshot.StateTopic} {
			cluster.RotateLeader(topic)
		}
	}
	return []disruption{
		{"a job scales up", rescale(4)},
		{"a topic is deleted and created again", func() {
			job := kafkatest.Job{ID: "recreated", Topic: "soak.recreated", Open: time.Second}
			for _, partitions := range []int{2, 3} {
				load := cluster.Run(job)
				time.Sleep(12 * time.Second)
				load.Stop()
				cluster.DeleteTopic(job.Topic)
				cluster.Topic(job.Topic, partitions)
			}
		}},
		{"the brokers restart in turn", func() {
			for _, node := range cluster.Nodes {
				node.Stop()
				node.Restart()
				awaitInSync(i)
			}
		}},
		{"leaders move", moveLeaders},
		{"a job scales down", rescale(1)},
		{"leaders move while the exporter restarts", func() {
			i.exporter(i.lane, 0).Stop()
			moveLeaders()
			i.exporter(i.lane, 0).Restart()
		}},
	}
}

// awaitInSync waits as a rolling restart does, until every replica has caught up.
func awaitInSync(i incident) {
	time.Sleep(10 * time.Second)
	proctest.Eventually(i, patience, func() error {
		metadata, err := i.Admin.Metadata(i.Context())
		metadata.Topics.EachPartition(func(p kadm.PartitionDetail) {
			if len(p.ISR) < len(p.Replicas) {
				err = fmt.Errorf("%s-%d lacks a replica", p.Topic, p.Partition)
			}
		})
		return err
	})
}

func requireOnlyNewBehaviourWarned(i incident) {
	warnings := map[string]int{}
	for _, n := range i.notifications(i.lane) {
		if n.Status != "firing" {
			continue
		}
		i.Logf("%s %s\n%s", n.arrived.Format(time.TimeOnly), n, n.Alerts[0].Annotations["description"])
		assert.Equal(i, "warning", n.Receiver)
		warnings[n.GroupLabels["application"]]++
	}
	for application, count := range warnings {
		assert.LessOrEqual(i, count, newBehaviours[application], "warnings for %q", application)
	}
}

// countFirings counts how often an alert began to fire, and at how many scrapes it was firing.
func (s *stack) countFirings(t *testing.T, alertname string, since time.Time) (firings, scrapes int) {
	const step = 5 * time.Second
	result, _, _, err := s.prometheus.QueryRange(t.Context(), fmt.Sprintf(`ALERTS{alertname=%q, alertstate="firing"}`, alertname),
		prometheus.Range{Start: since, End: time.Now(), Step: step})
	require.NoError(t, err)
	for _, series := range result.(model.Matrix) {
		for n, point := range series.Values {
			if scrapes++; n == 0 || point.Timestamp.Sub(series.Values[n-1].Timestamp) > step {
				firings++
			}
		}
	}
	return firings, scrapes
}
