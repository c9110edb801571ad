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

// views asks each broker that answers for its own metadata of some topics.
func (c *cluster) views(ctx context.Context, topics []string) (map[int32]snapshot.View, error) {
	brokers := answering(c.members)
	replies, err := fromEach(brokers, func(b *broker) (snapshot.View, error) { return lookUp(ctx, b, topics...) })
	views := make(map[int32]snapshot.View, len(brokers))
	for n, b := range brokers {
		if replies[n] != nil {
			views[b.id] = replies[n]
		}
	}
	return views, err
}

// lookUp creates no topic. Those that are hidden or do not exist are left out, and with no reply the view is nil.
func lookUp(ctx context.Context, b *broker, topics ...string) (snapshot.View, error) {
	resp, err := ask[*kmsg.MetadataResponse](ctx, b, kafka.MetadataOf(slices.Compact(slices.Sorted(slices.Values(topics)))...))
	if err != nil {
		return nil, err
	}
	view := snapshot.View{}
	var errs errorSet
	for _, topic := range resp.Topics {
		if topic.ErrorCode == kerr.UnknownTopicOrPartition.Code || !errs.ok(topic.ErrorCode) || topic.Topic == nil {
			continue
		}
		partitions := slices.Repeat([]snapshot.PartitionView{{Leader: snapshot.NoLeader, Epoch: -1}}, len(topic.Partitions))
		for _, p := range topic.Partitions {
			if p.Partition >= 0 && int(p.Partition) < len(partitions) {
				partitions[p.Partition] = snapshot.PartitionView{Leader: p.Leader, Epoch: p.LeaderEpoch, InSync: p.ISR}
			}
		}
		view[*topic.Topic] = snapshot.TopicView{ID: topic.TopicID, Partitions: partitions}
	}
	return view, errs.join()
}

var errNoTopicWatched = errors.New("--topic.filter and --topic.exclude leave no topic to watch")

// explainNoTopics tells an empty cluster from one whose topics are hidden or filtered out.
func (c *cluster) explainNoTopics(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
	if len(snap.Layout.Topics) > 0 {
		return nil
	}
	if c.metadata.topics > 0 {
		return errNoTopicWatched
	}
	b, err := c.anyBroker()
	if err == nil {
		_, err = lookUp(ctx, b, madeUpName())
	}
	return err
}
