package probe

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// readProducers finds the open transactions on each held partition.
func (r *round) readProducers() {
	var held []snapshot.Index
	for i := range r.snap.Holds {
		held = append(held, i)
	}
	r.describeProducers(held, func(i snapshot.Index, producers []snapshot.Producer) {
		r.snap.Held[i].Producers, r.snap.Held[i].ProducersRead = producers, true
	})
}

// resolveDoubts looks for transactional producers where a small lag may be only markers.
func (r *round) resolveDoubts() { r.describeProducers(r.indexes(r.focus.Doubtful), nil) }

// describeProducers asks the leaders, records the kinds of producer that each partition has, and
// passes its transactional ones to found. found runs under the round's lock, and may be nil.
func (r *round) describeProducers(partitions []snapshot.Index, found func(snapshot.Index, []snapshot.Producer)) {
	layout := r.snap.Layout
	// Each refusal is a line in the broker's log, so a refused topic waits for the next audit.
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(i snapshot.Index) bool {
		refused := r.audit.unreadTopics[layout.TopicAt(i).Name]
		if refused {
			r.note(nil, kerr.TopicAuthorizationFailed)
		}
		return refused
	})
	r.byLeader(layout, partitions).each(func(b *broker, share []snapshot.Index) {
		req := &kmsg.DescribeProducersRequest{}
		byTopic(layout, share, func(topic snapshot.Topic, run []snapshot.Index) {
			req.Topics = append(req.Topics, kmsg.DescribeProducersRequestTopic{Topic: topic.Name, Partitions: numbers(topic, run)})
		})
		resp, ok := ask[*kmsg.DescribeProducersResponse](r, b, req)
		if !ok {
			return
		}
		find := shareFinder{layout: layout, share: share}
		for _, topic := range resp.Topics {
			find.enter(topic.Topic)
			for _, answer := range topic.Partitions {
				if answer.ErrorCode == kerr.TopicAuthorizationFailed.Code {
					r.locked(func() { r.audit.unreadTopics[topic.Topic] = true })
					r.note(nil, kerr.TopicAuthorizationFailed)
				} else if n, asked := find.position(answer.Partition); asked && r.accept(b, answer.ErrorCode) {
					producers := transactional(answer.ActiveProducers)
					kinds := snapshot.ProducerKinds{Topic: find.topic.Name, Transactional: len(producers) > 0, Plain: len(producers) < len(answer.ActiveProducers)}
					r.locked(func() {
						if n := len(r.snap.Producers); n == 0 || r.snap.Producers[n-1] != kinds {
							r.snap.Producers = append(r.snap.Producers, kinds)
						}
						if found != nil {
							found(share[n], producers)
						}
					})
				}
			}
		}
	})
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

func numbers(topic snapshot.Topic, run []snapshot.Index) []int32 {
	partitions := make([]int32, len(run))
	for n, i := range run {
		partitions[n] = int32(i - topic.First)
	}
	return partitions
}
