//go:build bench

package bench

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// shape is a cluster. Every fifth topic has groups with commits on all of its partitions, and an open transaction.
type shape struct {
	name                        string
	brokers, topics, partitions int
	groupsPerTopic              int
	allHeld                     bool
}

func (s shape) topicNames() (names []string) {
	for n := range s.topics {
		names = append(names, fmt.Sprintf("topic-%05d", n))
	}
	return names
}

func (s shape) stage(t *testing.T, stage *kafkatest.Stage) {
	var staging sync.WaitGroup
	slots := make(chan struct{}, 8)
	for n, topic := range s.topicNames() {
		if n%5 != 0 && !s.allHeld {
			continue
		}
		slots <- struct{}{}
		staging.Go(func() {
			defer func() { <-slots }()
			producer := stage.Producer("writer-"+topic, 15*time.Minute)
			producer.Open(topic, 0)
			var offsets kadm.Offsets
			for p := range int32(s.partitions) {
				if offsets.AddOffset(topic, p, 0, -1); s.allHeld && p > 0 {
					producer.Open(topic, p)
				}
			}
			for g := 0; g < max(s.groupsPerTopic, 1) && n%5 == 0; g++ {
				group := fmt.Sprint("group-", g, "-", topic)
				stage.Commit(group, topic, 0, 0)
				require.NoError(t, stage.Admin.CommitAllOffsets(t.Context(), group, offsets))
			}
		})
	}
	staging.Wait()
}

func compareOnFake(t *testing.T, shapes ...shape) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			cluster := kafkatest.StartFake(t, s.brokers, kfake.SeedTopics(int32(s.partitions), s.topicNames()...), kfake.SeedTopics(1, snapshot.StateTopic))
			s.stage(t, cluster.Stage)
			compare(t, subject{Stage: cluster.Stage, requests: cluster.CountRequests(), heavy: s.topics*s.partitions > 10_000 || s.groupsPerTopic > 1})
		})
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
		shape{name: "all held", brokers: 3, topics: 500, partitions: 20, allHeld: true})
}

func TestRealKafka(t *testing.T) {
	s := shape{topics: 250, partitions: 20}
	cluster := kafkatest.Start(t, kafkatest.Options{JVMFlags: kafkatest.ProductionJVM, Properties: map[string]string{"log.index.size.max.bytes": "4096"}})
	for _, topic := range s.topicNames() {
		cluster.Topic(topic, s.partitions)
	}
	s.stage(t, cluster.Stage)
	t.Run("idle", func(t *testing.T) { compare(t, subject{Stage: cluster.Stage, brokers: cluster.Nodes}) })
	t.Run("busy", func(t *testing.T) {
		stage := cluster.For(t)
		for _, topic := range s.topicNames()[1:5] {
			stage.Run(kafkatest.Job{ID: "streams-" + topic, Topic: topic, Partitions: kafkatest.Partitions(s.partitions), Open: 100 * time.Millisecond})
			stage.Consume("reader-"+topic, topic, kafkatest.ReadCommitted)
		}
		compare(t, subject{Stage: stage, brokers: cluster.Nodes, heavy: true})
	})
	t.Run("all held", func(t *testing.T) {
		s.allHeld = true
		s.stage(t, cluster.For(t))
		compare(t, subject{Stage: cluster.Stage, brokers: cluster.Nodes, heavy: true})
	})
}
