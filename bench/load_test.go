//go:build bench

package bench

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafkatest"
)

// shape is a cluster. Every fifth topic has groups with commits on all of its partitions, and an open transaction.
type shape struct {
	name                        string
	brokers, topics, partitions int
	groupsPerTopic              int
	// topicsPerGroup has each group read as many topics, and not one.
	topicsPerGroup int
	// held is how many partitions of every topic are in its application's transaction.
	held int
	// writtenOneIn has one partition in so many written between any two scrapes.
	writtenOneIn int
	roundTrip    time.Duration
}

func (s shape) topicNames() (names []string) {
	for n := range s.topics {
		names = append(names, fmt.Sprintf("topic-%05d", n))
	}
	return names
}

func inParallel[T any](all []T, do func(int, T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, 8)
	for n, one := range all {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			do(n, one)
		})
	}
	running.Wait()
}

func (s shape) stageGroups(t *testing.T, stage *kafkatest.Stage) {
	topics := s.topicNames()
	inParallel(topics, func(n int, topic string) {
		if n%5 != 0 {
			return
		}
		var offsets kadm.Offsets
		for next := range max(s.topicsPerGroup, 1) {
			for p := range int32(s.partitions) {
				offsets.AddOffset(topics[(n+next)%len(topics)], p, 0, -1)
			}
		}
		for g := range max(s.groupsPerTopic, 1) {
			group := fmt.Sprint("group-", g, "-", topic)
			stage.Commit(group, topic, 0, 0)
			require.NoError(t, stage.Admin.CommitAllOffsets(t.Context(), group, offsets))
		}
	})
}

// stageTransactions leaves them open until the test ends.
func (s shape) stageTransactions(stage *kafkatest.Stage) (producers []*kafkatest.Producer) {
	var mu sync.Mutex
	inParallel(s.topicNames(), func(n int, topic string) {
		id := "writer-" + topic
		if s.held > 0 {
			id = fmt.Sprint("job", n, "x-0")
		} else if n%5 != 0 {
			return
		}
		producer := stage.Producer(id, 15*time.Minute)
		partitions := kafkatest.Partitions(max(s.held, 1))
		producer.Add(topic, partitions...)
		for _, p := range partitions {
			producer.Write(topic, p)
		}
		mu.Lock()
		defer mu.Unlock()
		producers = append(producers, producer)
	})
	return producers
}

// write gives one partition in so many a record every four seconds, evenly spread, until the test ends.
func (s shape) write(t *testing.T, stage *kafkatest.Stage, oneIn int) {
	const period, ticks = 4 * time.Second, 80
	var records []kgo.Record
	for n, topic := range s.topicNames() {
		for p := range s.partitions {
			if (n*s.partitions+p)%oneIn == oneIn-1 {
				records = append(records, kgo.Record{Topic: topic, Partition: int32(p), Value: []byte("x")})
			}
		}
	}
	client := stage.For(t).Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	send := func(some []kgo.Record) error {
		batch := make([]*kgo.Record, len(some))
		for n, record := range some {
			batch[n] = &record
		}
		return client.ProduceSync(t.Context(), batch...).FirstErr()
	}
	require.NoError(t, send(records))
	var writing sync.WaitGroup
	t.Cleanup(writing.Wait)
	writing.Go(func() {
		for tick := time.Tick(period / ticks); t.Context().Err() == nil; {
			for some := range slices.Chunk(records, len(records)/ticks+1) {
				<-tick
				if err := send(some); err != nil && t.Context().Err() == nil {
					t.Error(err)
				}
			}
		}
	})
}

// leaveProducers gives each partition of a topic so many finished producers. A marker alone makes one.
func leaveProducers(t *testing.T, stage *kafkatest.Stage, topic string, partitions, count int) {
	broker := stage.Client().SeedBrokers()[0]
	const perRequest = 100
	for first := 0; first < count; first += perRequest {
		req := &kmsg.WriteTxnMarkersRequest{}
		for n := range perRequest {
			req.Markers = append(req.Markers, kmsg.WriteTxnMarkersRequestMarker{
				ProducerID: int64(1<<40 + first + n), Committed: true,
				Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: topic, Partitions: kafkatest.Partitions(partitions)}},
			})
		}
		_, err := req.RequestWith(t.Context(), broker)
		require.NoError(t, err)
	}
	described, err := stage.Admin.DescribeProducers(t.Context(), kadm.TopicsSet{topic: {0: {}}})
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(described[topic].Partitions[0].ActiveProducers), count)
}
