package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// producerReader sends DescribeProducers.
type producerReader struct {
	cluster *cluster
	// refusedTopics wait for the next audit, because each refusal is a line in the broker's log.
	refusedTopics map[string]bool
}

// partitionProducers is a leader's answer for one partition.
type partitionProducers struct {
	index         snapshot.Index
	refused       bool
	transactional []snapshot.Producer
	plain         bool // it has others too
}

// readHeld finds the open transactions on each held partition.
func (r *producerReader) readHeld(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	var held []snapshot.Index
	for i := range snap.Holds {
		held = append(held, i)
	}
	described, err := r.describe(ctx, snap, held)
	for _, p := range described {
		snap.Held[p.index].Producers, snap.Held[p.index].ProducersRead = p.transactional, true
	}
	if err != nil {
		for _, i := range held {
			snap.Held[i].ProducersHidden = r.refusedTopics[snap.Layout.TopicAt(i).Name] || errors.Is(err, kafka.ErrUnsupported) && !snap.Held[i].ProducersRead
		}
	}
	return err
}

// findTransactionalTopics looks for transactional producers where a small lag may be only markers.
func (r *producerReader) findTransactionalTopics(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	_, err := r.describe(ctx, snap, indexes(snap.Layout, focus.MaybeTransactional))
	return err
}

// describe returns the partitions that their leaders described, and adds their kinds of producer to the snapshot.
func (r *producerReader) describe(ctx context.Context, snap *snapshot.Snapshot, partitions []snapshot.Index) (described []partitionProducers, err error) {
	topicOf := func(i snapshot.Index) string { return snap.Layout.TopicAt(i).Name }
	permitted := slices.DeleteFunc(slices.Clone(partitions), func(i snapshot.Index) bool { return r.refusedTopics[topicOf(i)] })
	refused := len(permitted) < len(partitions)

	led := r.cluster.byLeader(snap.Layout, permitted)
	replies, err := fromEach(led.brokers(), func(b *broker) ([]partitionProducers, error) { return describeProducers(ctx, b, snap.Layout, led[b]) })
	described = slices.DeleteFunc(slices.Concat(replies...), func(p partitionProducers) bool {
		if p.refused {
			refused, r.refusedTopics[topicOf(p.index)] = true, true
		}
		return p.refused
	})
	for _, p := range described {
		kinds := snapshot.ProducerKinds{Topic: topicOf(p.index), Transactional: len(p.transactional) > 0, Plain: p.plain}
		if n := len(snap.Producers); n == 0 || snap.Producers[n-1] != kinds {
			snap.Producers = append(snap.Producers, kinds)
		}
	}
	if refused {
		err = errors.Join(err, kerr.TopicAuthorizationFailed)
	}
	return described, err
}

func describeProducers(ctx context.Context, b *broker, layout *snapshot.Layout, partitions []snapshot.Index) ([]partitionProducers, error) {
	req := &kmsg.DescribeProducersRequest{}
	byTopic(layout, partitions, func(topic snapshot.Topic, run []snapshot.Index) {
		req.Topics = append(req.Topics, kmsg.DescribeProducersRequestTopic{Topic: topic.Name, Partitions: numbers(topic, run)})
	})
	resp, err := ask[*kmsg.DescribeProducersResponse](ctx, b, req)
	if err != nil {
		return nil, err
	}
	described := make([]partitionProducers, 0, len(partitions))
	var errs errorSet
	match := replyMatcher{layout: layout, asked: partitions}
	for _, topic := range resp.Topics {
		match.enter(topic.Topic)
		for _, answer := range topic.Partitions {
			n, asked := match.position(answer.Partition)
			if refused := answer.ErrorCode == kerr.TopicAuthorizationFailed.Code; asked && (refused || errs.ok(answer.ErrorCode)) {
				producers := transactional(answer.ActiveProducers)
				described = append(described, partitionProducers{partitions[n], refused, producers, len(producers) < len(answer.ActiveProducers)})
			}
		}
	}
	return described, errs.join()
}

// transactional keeps the producers that have an open transaction or have had a marker.
func transactional(active []kmsg.DescribeProducersResponseTopicPartitionActiveProducer) (producers []snapshot.Producer) {
	for _, p := range active {
		if p.CurrentTxnStartOffset >= 0 || p.CoordinatorEpoch >= 0 {
			producers = append(producers, snapshot.Producer{
				ID: p.ProducerID, StartOffset: max(p.CurrentTxnStartOffset, snapshot.NotOpen), Sequence: p.LastSequence, Stamp: p.LastTimestamp,
			})
		}
	}
	return producers
}
