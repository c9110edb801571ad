//go:build drill

package drill

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

// Each kind of trial runs in several lanes at once, to keep the drill short.
const lanesPerKind, trialsPerLane = 4, 5

type trialKind struct {
	name                       string
	hang, crowded, fresh, fast bool
	worst, median              time.Duration
}

// TestLatency times a stuck transaction from its first request to the receiver.
func TestLatency(t *testing.T) {
	const promise = 15 * time.Second
	kinds := []trialKind{
		{name: "abandoned", worst: promise, median: 11 * time.Second},
		{name: "abandoned-beside-another", crowded: true, worst: promise, median: promise},
		{name: "abandoned-on-a-new-topic", fresh: true, worst: promise, median: promise},
		{name: "hang", hang: true, worst: promise, median: promise},
		{name: "hang-beside-another", hang: true, crowded: true, worst: promise, median: promise},
		{name: "hang-at-2s", hang: true, fast: true, worst: 7500 * time.Millisecond, median: promise},
	}
	cluster := kafkatest.Start(t, kafkatest.Options{})
	lanes := map[bool][]lane{}
	for _, kind := range kinds {
		for n := range lanesPerKind {
			name := fmt.Sprint(kind.name, n)
			cluster.Topic(name, trialsPerLane+1)
			lanes[kind.fast] = append(lanes[kind.fast], lane{name: name})
		}
	}
	stacks := map[bool]*stack{
		false: startStack(t, cluster.Stage, stackOptions{lanes: lanes[false]}),
		true: startStack(t, cluster.Stage, stackOptions{lanes: lanes[true], edits: []string{
			"scrape_interval: 5s", "scrape_interval: 2s", "scrape_timeout: 4s", "scrape_timeout: 2s",
		}}),
	}

	var mu sync.Mutex
	results := map[string][]time.Duration{}
	t.Run("trials", func(t *testing.T) {
		for _, kind := range kinds {
			for n := range lanesPerKind {
				name := fmt.Sprint(kind.name, n)
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					took := kind.run(incident{t, cluster.For(t), stacks[kind.fast], cluster, name})
					mu.Lock()
					defer mu.Unlock()
					results[kind.name] = append(results[kind.name], took...)
				})
			}
		}
	})
	for _, kind := range kinds {
		took := slices.Sorted(slices.Values(results[kind.name]))
		require.Len(t, took, lanesPerKind*trialsPerLane)
		best, median, worst := took[0], took[len(took)/2], took[len(took)-1]
		t.Logf("%-26s best %.1f s, median %.1f s, worst %.1f s", kind.name, best.Seconds(), median.Seconds(), worst.Seconds())
		if worst > kind.worst || median > kind.median {
			t.Errorf("%s is too slow", kind.name)
		}
	}
}

func (kind trialKind) run(i incident) (took []time.Duration) {
	if kind.crowded {
		i.Hang(i.lane, trialsPerLane)
		i.firing("KafkaTxnHanging")
		i.firing("KafkaTxnLate")
	}
	for trial := range int32(trialsPerLane) {
		topic, partition, id, alertname := i.lane, trial, fmt.Sprint(i.lane, "-", trial), "KafkaTxnLate"
		if kind.hang {
			id, alertname = "", "KafkaTxnHanging"
		}
		producer := i.Producer(id, time.Minute)
		time.Sleep(3*time.Second + rand.N(10*time.Second)) // a random phase, after Alertmanager has dropped the last group
		if kind.fresh {
			topic, partition = fmt.Sprint(i.lane, ".", trial), 0
			i.Topic(topic, 1)
			time.Sleep(time.Second)
		}

		began := time.Now()
		if !kind.hang {
			producer.Add(topic, partition)
		}
		producer.Write(topic, partition)
		place := []string{"topic", topic, "partition", fmt.Sprint(partition)}
		notified, _ := i.awaitAlert(i, i.lane, "firing", append(place, "alertname", alertname)...)
		took = append(took, notified.arrived.Sub(began))

		if kind.hang {
			producer.ForceAbort(topic, partition)
		} else {
			producer.Abort()
		}
		i.await(i, time.Minute, fmt.Sprintf(`absent(ALERTS{topic=%q, partition="%d", severity!="info"})`, topic, partition))
	}
	return took
}
