//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func (s shape) startFake(t *testing.T) subject {
	cluster := kafkatest.StartFake(t, s.brokers, kfake.SeedTopics(int32(s.partitions), s.topicNames()...), kfake.SeedTopics(1, snapshot.StateTopic))
	s.stageGroups(t, cluster.Stage)
	s.stageTransactions(cluster.Stage)
	if s.writtenOneIn > 0 {
		s.write(t, cluster.Stage, s.writtenOneIn)
	}
	for broker := range s.brokers {
		cluster.Delay(broker, s.roundTrip)
	}
	return subject{Stage: cluster.Stage, requests: cluster.CountRequests(), heavy: s.topics*s.partitions > 10_000 || s.groupsPerTopic > 1 || s.roundTrip > 0}
}

func compareOnFake(t *testing.T, shapes ...shape) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) { compare(t, s.startFake(t)) })
	}
}

func TestSizes(t *testing.T) {
	compareOnFake(t,
		shape{name: "200", brokers: 3, topics: 10, partitions: 20},
		shape{name: "10k", brokers: 3, topics: 500, partitions: 20},
		shape{name: "100k", brokers: 3, topics: 5000, partitions: 20})
}

func TestShapes(t *testing.T) {
	compareOnFake(t,
		shape{name: "one topic of 20k", brokers: 3, topics: 1, partitions: 20_000},
		shape{name: "20k topics of one", brokers: 3, topics: 20_000, partitions: 1},
		shape{name: "5k groups", brokers: 3, topics: 500, partitions: 20, groupsPerTopic: 50},
		shape{name: "30 brokers", brokers: 30, topics: 500, partitions: 20},
		shape{name: "500 applications", brokers: 3, topics: 500, partitions: 20, held: 2},
		shape{name: "all held", brokers: 3, topics: 500, partitions: 20, held: 20},
		shape{name: "50 ms away", brokers: 3, topics: 500, partitions: 20, roundTrip: 50 * time.Millisecond})
}

func TestRealKafka(t *testing.T) {
	s := shape{topics: 250, partitions: 20}
	cluster := kafkatest.Start(t, kafkatest.Options{JVMFlags: kafkatest.ProductionJVM, Properties: map[string]string{"log.index.size.max.bytes": "4096"}})
	inParallel(s.topicNames(), func(_ int, topic string) { cluster.Topic(topic, s.partitions) })
	s.stageGroups(t, cluster.Stage)
	abandoned := s.stageTransactions(cluster.Stage)
	on := subject{Stage: cluster.Stage, brokers: cluster.Nodes, heavy: true}
	t.Run("warming the JVM", func(t *testing.T) { warm(t, on) })

	for _, oneIn := range []int{10, 1} {
		t.Run(fmt.Sprint("one in ", oneIn, " written"), func(t *testing.T) {
			s.write(t, cluster.Stage, oneIn)
			compare(t, on)
		})
	}
	on.settling = 45 * time.Second // until what is usual is known
	t.Run("past producers", func(t *testing.T) {
		const topic, partitions = "clicks", 24
		stage := cluster.For(t)
		stage.Topic(topic, partitions)
		leaveProducers(t, stage, topic, partitions, 20_000)
		s.write(t, stage, 10)
		for subtask := range 4 {
			stage.Run(kafkatest.Job{
				ID: fmt.Sprint("clicks-", subtask), Topic: topic, Partitions: kafkatest.Partitions(partitions),
				Timeout: 15 * time.Minute, Open: 10 * time.Second, WriteEvery: time.Second,
			})
		}
		compare(t, on)
		stage.DeleteTopic(topic)
	})
	t.Run("all in transactions", func(t *testing.T) {
		for _, producer := range abandoned {
			producer.Abort()
		}
		const open = 20 * time.Second
		for n, topic := range s.topicNames() {
			cluster.For(t).Run(kafkatest.Job{
				ID: fmt.Sprint("job", n%25, "x-", n), Topic: topic, Partitions: kafkatest.Partitions(s.partitions),
				Timeout: time.Minute, Open: open, WriteEvery: 4 * time.Second,
			})
			time.Sleep(open / time.Duration(s.topics))
		}
		compare(t, on)
	})
}

// TestUntuned has shapes at ten times their usual size, and also times the commands on them.
func TestUntuned(t *testing.T) {
	for _, s := range []shape{
		{name: "groups of 100 topics", brokers: 6, topics: 1000, partitions: 6, topicsPerGroup: 100, writtenOneIn: 3},
		{name: "transactions of 1,000 partitions", brokers: 9, topics: 30, partitions: 2000, held: 1000, writtenOneIn: 20},
	} {
		t.Run(s.name, func(t *testing.T) {
			on := s.startFake(t)
			on.heavy = true
			compare(t, on)
			for _, command := range []string{"list", "check"} {
				cmd, start := exec.Command(exportertest.Binary(t), command, "--kafka.server="+on.Servers()), time.Now()
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s", out)
				t.Logf("%s: %.2f s, and %.2f s of CPU", command, time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
			}
		})
	}
}
