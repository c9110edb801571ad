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
const lanesPerKind, trialsPerLane = 5, 4

type trialKind struct {
	name                 string
	hang, crowded, fresh bool
	// again has the same application fail in every trial.
	again bool
	// fast scrapes every 2 s.
	fast          bool
	worst, median time.Duration

	mu   sync.Mutex
	took []time.Duration
}

// TestLatency times a stuck transaction from its first request to the receiver.
func TestLatency(t *testing.T) {
	const promise = 15 * time.Second
	kinds := []*trialKind{
		{name: "abandoned", worst: promise, median: 11 * time.Second},
		{name: "abandoned-beside-another", crowded: true, worst: promise, median: promise},
		{name: "abandoned-on-a-new-topic", fresh: true, worst: promise, median: promise},
		{name: "abandoned-again", again: true, worst: promise, median: promise},
		{name: "hang", hang: true, worst: promise, median: promise},
		{name: "hang-beside-another", hang: true, crowded: true, worst: promise, median: promise},
		{name: "hang-at-2s", hang: true, fast: true, worst: 7500 * time.Millisecond, median: promise},
	}
	kafka := kafkatest.Start(t, kafkatest.Options{}).Stage
	kafka.CreateStateLog()
	plays := map[bool][]play{}
	for _, kind := range kinds {
		for n := range lanesPerKind {
			name := fmt.Sprint(kind.name, "-", string(rune('a'+n)))
			plays[kind.fast] = append(plays[kind.fast], play{lane{name: name}, 1, kind.run})
			for trial := 0; trial < trialsPerLane && !kind.fresh && !kind.again; trial++ {
				kafka.Topic(trialTopic(name, trial), 1)
			}
		}
	}
	// As alertmanager.yml asks. By default an emptied group lingers, and delays the application's next incident.
	flags := []string{"--dispatch.maintenance-interval=1s"}
	stacks := map[bool]*stack{
		false: startStack(t, kafka, stackOptions{lanes: prepare(kafka, plays[false]), alertmanagerFlags: flags}),
		true: startStack(t, kafka, stackOptions{lanes: prepare(kafka, plays[true]), alertmanagerFlags: flags, configure: func(c config) {
			c.setScrapeInterval(2*time.Second, 2*time.Second)
		}}),
	}
	t.Run("trials", func(t *testing.T) {
		for fast, stack := range stacks {
			t.Run(fmt.Sprint("fast=", fast), func(t *testing.T) {
				t.Parallel()
				stack.perform(t, "lanes", kafka, plays[fast])
			})
		}
	})
	for _, kind := range kinds {
		took := slices.Sorted(slices.Values(kind.took))
		require.Len(t, took, lanesPerKind*trialsPerLane)
		best, median, worst := took[0], took[len(took)/2], took[len(took)-1]
		t.Logf("%-26s best %.1f s, median %.1f s, worst %.1f s", kind.name, best.Seconds(), median.Seconds(), worst.Seconds())
		if worst > kind.worst || median > kind.median {
			t.Errorf("%s is too slow", kind.name)
		}
	}
}

// Each trial has a topic of its own, so that a hang with no application is in a new group too.
func trialTopic(lane string, trial int) string { return fmt.Sprint(lane, ".", trial) }

func (kind *trialKind) record(took time.Duration) {
	kind.mu.Lock()
	defer kind.mu.Unlock()
	kind.took = append(kind.took, took)
}

func (kind *trialKind) run(i incident) {
	if kind.again {
		kind.failAgain(i)
		return
	}
	if kind.crowded {
		i.HangWithID(i.lane+"-neighbour", time.Minute, i.lane, 0)
		i.firing("KafkaTxnHanging")
		i.firing("KafkaTxnLate")
	}
	for n := range trialsPerLane {
		kind.failOnce(i, fmt.Sprint(i.lane, "-trial", n, "x"), trialTopic(i.lane, n))
	}
}

func (kind *trialKind) failOnce(i incident, id, topic string) {
	alertname := "KafkaTxnLate"
	if kind.hang {
		id, alertname = "", "KafkaTxnHanging"
	}
	producer := i.Producer(id, time.Minute)
	time.Sleep(rand.N(10 * time.Second)) // a random phase
	if kind.fresh {
		i.Topic(topic, 1)
		time.Sleep(time.Second)
	}

	began := time.Now()
	if !kind.hang {
		producer.Add(topic, 0)
	}
	producer.Write(topic, 0)
	kind.record(i.firedAt(alertname, "topic", topic).Sub(began))

	if kind.hang {
		producer.ForceAbort(topic, 0)
	} else {
		producer.Abort()
	}
	i.await(i, patience, fmt.Sprintf(`absent(ALERTS{topic=%q, severity!="info"})`, topic))
}

// The wait runs from a minute after the last incident ended to about a minute after its resolution was sent.
func (kind *trialKind) failAgain(i incident) {
	for n := range trialsPerLane + 1 {
		if n > 0 {
			time.Sleep(time.Minute + rand.N(40*time.Second))
		}
		producer := i.Producer(fmt.Sprint(i.lane, "-", n), time.Minute)
		now := i.fromNow()
		producer.Open(i.lane, 0)
		took := now.firedAt("KafkaTxnLate", "application", i.lane).Sub(now.since)
		if n > 0 {
			kind.record(took)
		}
		time.Sleep(rand.N(20 * time.Second)) // a random phase of Alertmanager's group
		producer.Abort()
	}
}
