package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafka_txn_exporter/internal/proctest"
)

// Stage puts a cluster, real or fake, into the state that a test needs.
type Stage struct {
	Addrs []string
	Admin *kadm.Client

	t   testing.TB
	raw *kgo.Client
}

// NewStage stages on the cluster at addrs.
func NewStage(t testing.TB, addrs []string) *Stage {
	s := &Stage{t: t, Addrs: addrs}
	s.raw = s.Client(kgo.MaxVersions(stagingVersions()))
	s.Admin = kadm.NewClient(s.raw)
	return s
}

// stagingVersions avoids the versions in which the broker adds partitions itself, which no hang survives.
func stagingVersions() *kversion.Versions {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.Produce), 11)
	versions.SetMaxKeyVersion(int16(kmsg.AddPartitionsToTxn), 3)
	versions.SetMaxKeyVersion(int16(kmsg.TxnOffsetCommit), 3)
	versions.SetMaxKeyVersion(int16(kmsg.EndTxn), 3)
	return versions
}

// For returns the same stage, reporting to a subtest.
func (s *Stage) For(t testing.TB) *Stage {
	sub := *s
	sub.t = t
	return &sub
}

// Servers is the value of --kafka.server for this cluster.
func (s *Stage) Servers() string { return strings.Join(s.Addrs, ",") }

// Client is an ordinary Kafka client that lives until the test ends.
func (s *Stage) Client(opts ...kgo.Opt) *kgo.Client {
	client, err := s.newClient(opts...)
	require.NoError(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

func (s *Stage) newClient(opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.Addrs...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(50 * time.Millisecond), kgo.ProducerLinger(0), kgo.DisableClientMetrics(),
	}, opts...)...)
}

// retry repeats a step while the cluster elects leaders or loads coordinators.
func (s *Stage) retry(step func(context.Context) error) {
	s.t.Helper()
	proctest.Eventually(s.t, time.Minute, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		return step(ctx)
	})
}

// Topic creates a topic with as many replicas as the cluster allows, up to three.
func (s *Stage) Topic(name string, partitions int) {
	s.t.Helper()
	s.createTopic(kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: int32(partitions), ReplicationFactor: int16(min(len(s.Addrs), 3))})
}

// TopicOn creates a topic of one partition on the given brokers. The first leads.
func (s *Stage) TopicOn(name string, replicas ...int32) {
	s.t.Helper()
	s.createTopic(kmsg.CreateTopicsRequestTopic{
		Topic: name, NumPartitions: -1, ReplicationFactor: -1,
		ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: replicas}},
	})
}

// Burden gives one broker a topic of many partitions, and returns while it is still creating their logs.
func (s *Stage) Burden(broker int32, name string, partitions int) {
	s.t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	for _, partition := range Partitions(partitions) {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: partition, Replicas: []int32{broker}})
	}
	s.requestTopic(topic)
}

func (s *Stage) requestTopic(topic kmsg.CreateTopicsRequestTopic) {
	s.t.Helper()
	s.retry(func(ctx context.Context) error {
		req := &kmsg.CreateTopicsRequest{TimeoutMillis: 20000, Topics: []kmsg.CreateTopicsRequestTopic{topic}}
		resp, err := req.RequestWith(ctx, s.raw)
		if err != nil {
			return err
		}
		if err := kerr.ErrorForCode(resp.Topics[0].ErrorCode); !errors.Is(err, kerr.TopicAlreadyExists) {
			return err
		}
		return nil
	})
}

func (s *Stage) createTopic(topic kmsg.CreateTopicsRequestTopic) {
	s.t.Helper()
	s.requestTopic(topic)
	s.awaitTopic(topic.Topic)
}

func (s *Stage) awaitTopic(name string) {
	s.t.Helper()
	s.retry(func(ctx context.Context) error {
		offsets, err := s.Admin.ListEndOffsets(ctx, name)
		return errors.Join(err, offsets.Error())
	})
	s.retry(func(ctx context.Context) error { return s.knownEverywhere(ctx, name) })
}

// knownEverywhere fails while a broker's metadata lacks a topic: an exporter that starts may ask that one.
func (s *Stage) knownEverywhere(ctx context.Context, topic string) error {
	cluster, err := s.Admin.BrokerMetadata(ctx)
	if err != nil {
		return err
	}
	for _, id := range cluster.Brokers.NodeIDs() {
		if _, err := askLeader(ctx, s.raw.Broker(int(id)), topic, 0); err != nil {
			return fmt.Errorf("broker %d: %w", id, err)
		}
	}
	return nil
}

// DeleteTopic removes a topic.
func (s *Stage) DeleteTopic(name string) {
	s.t.Helper()
	_, err := s.Admin.DeleteTopic(context.Background(), name)
	require.NoError(s.t, err)
}

// DeleteRecords moves the start of a partition's log, as retention does.
func (s *Stage) DeleteRecords(topic string, partition int32, before int64) {
	s.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, before, -1)
	deleted, err := s.Admin.DeleteRecords(context.Background(), offsets)
	require.NoError(s.t, errors.Join(err, deleted.Error()))
}

// SetTopicConfig changes one setting of a topic.
func (s *Stage) SetTopicConfig(topic, name, value string) {
	s.t.Helper()
	altered, err := s.Admin.AlterTopicConfigs(context.Background(), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	require.NoError(s.t, err)
	require.NoError(s.t, altered[0].Err)
}

// Leader is the broker that leads a partition.
func (s *Stage) Leader(topic string, partition int32) int32 {
	s.t.Helper()
	var leader int32
	s.retry(func(ctx context.Context) (err error) {
		leader, err = askLeader(ctx, s.raw, topic, partition)
		return err
	})
	return leader
}

func askLeader(ctx context.Context, source kmsg.Requestor, topic string, partition int32) (int32, error) {
	req := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}
	resp, err := req.RequestWith(ctx, source)
	if err != nil {
		return 0, err
	}
	for _, p := range resp.Topics[0].Partitions {
		if p.Partition == partition && p.Leader >= 0 {
			return p.Leader, nil
		}
	}
	return 0, fmt.Errorf("%s-%d has no leader", topic, partition)
}

// Assign gives a partition these replicas. A leader that is among them stays.
func (s *Stage) Assign(topic string, partition int32, replicas ...int32) {
	s.t.Helper()
	var assignment kadm.AlterPartitionAssignmentsReq
	assignment.Assign(topic, partition, replicas)
	s.retry(func(ctx context.Context) error {
		moved, err := s.Admin.AlterPartitionAssignments(ctx, assignment)
		return errors.Join(err, moved.Error())
	})
}

// Move reassigns a partition to these brokers, and waits until the first of them leads it.
func (s *Stage) Move(topic string, partition int32, replicas ...int32) {
	s.t.Helper()
	s.Assign(topic, partition, replicas...)
	s.retry(func(ctx context.Context) error {
		_, electing := s.Admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, kadm.TopicsSet{topic: {partition: {}}})
		leader, err := askLeader(ctx, s.raw, topic, partition)
		if leader != replicas[0] {
			return errors.Join(fmt.Errorf("broker %d still leads %s-%d", leader, topic, partition), electing, err)
		}
		return err
	})
}

// RotateLeader hands a topic's first partition to the next of three brokers.
func (s *Stage) RotateLeader(topic string) {
	s.t.Helper()
	next := (s.Leader(topic, 0) + 1) % 3
	s.Move(topic, 0, next, (next+1)%3, (next+2)%3)
}

// CreateStateLog makes sure that __transaction_state exists. Kafka creates it for the first transactional id.
func (s *Stage) CreateStateLog() {
	s.t.Helper()
	s.Producer("creates-the-state-log", time.Second)
	s.awaitTopic("__transaction_state")
}

// Hang leaves a transaction open that no coordinator knows, and returns its producer and start offset.
func (s *Stage) Hang(topic string, partition int32) (*Producer, int64) {
	s.t.Helper()
	p := s.Producer("", time.Minute)
	return p, p.Write(topic, partition)
}

// HangWithID is Hang by a producer that its coordinator knows: a write lands after its transaction's abort.
func (s *Stage) HangWithID(id string, timeout time.Duration, topic string, partition int32) (*Producer, int64) {
	s.t.Helper()
	p := s.Producer(id, timeout)
	p.Open(topic, partition)
	p.Abort()
	p.AwaitState("CompleteAbort")
	return p, p.Write(topic, partition)
}

// Commit stores a group's offset without joining it, as Flink and offset resets do.
func (s *Stage) Commit(group, topic string, partition int32, offset int64) {
	s.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, offset, -1)
	s.retry(func(ctx context.Context) error { return s.Admin.CommitAllOffsets(ctx, group, offsets) })
}

func countBrokers(ctx context.Context, addr string) (int, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(addr), kgo.RequestRetries(0))
	if err != nil {
		return 0, err
	}
	defer client.Close()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	return len(metadata.Brokers), err
}
