//go:build drill

package drill

import (
	"fmt"
	"testing"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

const (
	soakLength       = 20 * time.Minute
	soakTransactions = 100_000
	// It takes 60,000 quiet partition-scrapes to bound the rate of false alarms at 0.005%.
	widePartitions = 260
)

// TestSoak runs healthy traffic through the disruptions of ordinary operation. Nobody may be notified.
func TestSoak(t *testing.T) {
	cluster := startWithWrongClock(t, kafkatest.Options{
		JVMFlags:   kafkatest.ProductionJVM,
		Properties: map[string]string{"min.insync.replicas": "2", "transaction.partition.verification.enable": "true"},
	})
	for _, topic := range []string{"streams", "flink", "cadence", "spring", "replay", "recreated"} {
		cluster.Topic("soak."+topic, 4)
	}
	cluster.Topic("soak.wide", widePartitions)
	s := startStack(t, cluster.Stage, stackOptions{
		lanes: []lane{{name: "soak", watches: []watch{{topics: ".*"}}}},
		configure: func(c config) {
			c.addRules(`[{alert: PlainGap, expr: kafka_txn_partition_gap_offsets > 0, for: 30s, labels: {severity: info}},
				{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: soak.streams}, expr: vector(120)},
				{record: "kafka_txn:freshness_objective_seconds", labels: {consumergroup: soak.flink}, expr: vector(300)}]`)
		},
	})

	// A steady cadence of a third of the timeout is late until it has been learned.
	loads := []*kafkatest.Load{cluster.Run(kafkatest.Job{ID: "cadence", Topic: "soak.cadence", Open: 20 * time.Second, WriteEvery: time.Second})}
	s.await(t, 3*time.Minute, `kafka_txn:remembered_usual_seconds{topic="soak.cadence"}`)
	s.awaitCalm(t, "soak")
	time.Sleep(nextTurn)
	learning := s.notifications("soak").story()
	t.Logf("while learning %d cycles: %q", loads[0].Rounds.Load(), learning)

	start := time.Now()
	wide := cluster.Run(kafkatest.Job{ID: "wide", Topic: "soak.wide", Partitions: kafkatest.Partitions(widePartitions), Open: 3 * time.Second})
	loads = append(append(loads, wide), healthyJobs(cluster.Stage)...)
	transactions := func() (total int64) {
		for _, load := range loads {
			total += load.Rounds.Load()
		}
		return total
	}
	for n, disrupt := range disruptions(cluster, s) {
		time.Sleep(time.Until(start.Add(time.Duration(n+1) * 2 * time.Minute)))
		disrupt()
		t.Logf("%s: disruption %d is over; %d transactions; %q", time.Since(start).Round(time.Second), n, transactions(), s.notifications("soak").story()[len(learning):])
	}
	time.Sleep(time.Until(start.Add(soakLength)))
	t.Logf("%s: %d transactions", soakLength, transactions())
	wide.Stop() // Replicating it slows the other jobs, which may have transactions left to do.
	time.Sleep(5 * time.Second)
	cluster.DeleteTopic("soak.wide")
	for transactions() < soakTransactions {
		require.Less(t, time.Since(start), 2*soakLength, "the load is too slow")
		time.Sleep(time.Second)
	}

	length := model.Duration(time.Since(start).Round(time.Second))
	t.Logf("%s, %d transactions, %v partition-scrapes, %v of them with a gap", length, transactions(),
		s.query(t, fmt.Sprintf("sum_over_time(kafka_txn_watched_partitions[%s])", length))[0].Value,
		s.query(t, fmt.Sprintf("sum(count_over_time(kafka_txn_partition_gap_offsets[%s]))", length))[0].Value)
	firings, scrapes := s.countFirings(t, "PlainGap", start)
	t.Logf(`"gap > 0 for 30 s" fired %d times, and was firing for %d partition-scrapes`, firings, scrapes)
	require.Empty(t, s.notifications("soak")[len(learning):])
}

func healthyJobs(stage *kafkatest.Stage) (loads []*kafkatest.Load) {
	all := kafkatest.Partitions(4)
	jobs := []kafkatest.Job{
		{ID: "replay", Topic: "soak.replay", Open: 500 * time.Millisecond, Stamp: time.Now().AddDate(-1, 0, 0)},
		{ID: "flink-idle", Topic: "soak.flink", Partitions: all[3:], Timeout: 15 * time.Minute, Open: 25 * time.Second, Rest: 95 * time.Second, FreshIDs: true},
	}
	for n := range 3 {
		jobs = append(jobs,
			kafkatest.Job{ID: fmt.Sprint("streams-", n), Topic: "soak.streams", Partitions: all, Timeout: 10 * time.Second, Open: 100 * time.Millisecond},
			kafkatest.Job{ID: fmt.Sprint("flink-", n), Topic: "soak.flink", Partitions: all[n : n+2], Timeout: 15 * time.Minute, Open: time.Minute, WriteEvery: time.Second, FreshIDs: true})
	}
	for n := range 8 {
		jobs = append(jobs, kafkatest.Job{ID: fmt.Sprint("spring-", n), Topic: "soak.spring", Partitions: all[n%4:][:1], AbortEvery: 5, Rest: 20 * time.Millisecond})
	}
	for _, job := range jobs {
		loads = append(loads, stage.Run(job))
	}
	stage.Consume("soak.streams", "soak.streams", kafkatest.ReadCommitted)
	stage.Consume("soak.flink", "soak.flink", kafkatest.ReadCommitted)
	return loads
}

func disruptions(cluster *kafkatest.Cluster, s *stack) []func() {
	restart := func(node int) func() {
		return func() {
			cluster.Nodes[node].Stop()
			cluster.Nodes[node].Restart()
		}
	}
	moveLeaders := func() {
		for _, topic := range []string{"soak.streams", "soak.flink", "soak.cadence", snapshot.StateTopic} {
			cluster.RotateLeader(topic)
		}
	}
	return []func(){
		moveLeaders,
		func() {
			job := cluster.Run(kafkatest.Job{ID: "recreated", Topic: "soak.recreated", Open: time.Second})
			time.Sleep(12 * time.Second)
			job.Stop()
			cluster.DeleteTopic("soak.recreated")
			cluster.Topic("soak.recreated", 2)
			cluster.Run(kafkatest.Job{ID: "recreated", Topic: "soak.recreated", Open: time.Second})
		},
		func() {
			s.exporter("soak", 0).Stop()
			moveLeaders() // unseen, so that the exporter finds transactions that another coordinator began
			s.exporter("soak", 0).Restart()
		},
		restart(0), restart(1), restart(2),
		moveLeaders,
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
