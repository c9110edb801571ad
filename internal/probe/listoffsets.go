package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// end is one of a partition's ends, as ListOffsets spells it.
type end struct {
	replicaID int32
	isolation int8
	timestamp int64
}

const latest, earliest = -1, -2

var (
	logStart      = end{replicaID: -1, timestamp: earliest}
	lastStable    = end{replicaID: -1, timestamp: latest, isolation: 1}
	highWatermark = end{replicaID: -1, timestamp: latest}
	logEnd        = end{replicaID: -2, timestamp: latest} // any replica answers for itself
)

// unread stands for an offset that could not be read.
const unread = -1

var errNonsense = errors.New("the reply leaves out a partition, repeats one or gives an impossible offset")

// readEnd asks the leaders in parallel, and then passes on each offset that could be read.
func (c *cluster) readEnd(ctx context.Context, layout *snapshot.Layout, partitions []snapshot.Index, which end, read func(snapshot.Index, int64)) error {
	led := c.byLeader(layout, partitions)
	leaders := led.brokers()
	offsets, err := fromEach(leaders, func(b *broker) ([]int64, error) { return c.listOffsets(ctx, b, layout, led[b], which) })
	for l, b := range leaders {
		for n, offset := range offsets[l] {
			if offset != unread {
				read(led[b][n], offset)
			}
		}
	}
	return err
}

// listOffsets asks one broker for one end of some partitions. The result is in their order, with unread for each failure.
func (c *cluster) listOffsets(ctx context.Context, b *broker, layout *snapshot.Layout, partitions []snapshot.Index, which end) ([]int64, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	resp, err := ask[*kmsg.ListOffsetsResponse](ctx, b, listOffsetsRequest(layout, partitions, which))
	if err != nil {
		return slices.Repeat([]int64{unread}, len(partitions)), err
	}
	const unanswered = -2
	offsets := slices.Repeat([]int64{unanswered}, len(partitions))
	var errs errorSet
	match := replyMatcher{layout: layout, asked: partitions}
	for _, topic := range resp.Topics {
		match.enter(topic.Topic)
		for p := range topic.Partitions {
			answer := &topic.Partitions[p]
			n, asked := match.position(answer.Partition)
			switch {
			case !asked:
			case !errs.ok(answer.ErrorCode):
				offsets[n] = unread
				c.learnFromError(topic.Topic, answer.ErrorCode, which)
			case offsets[n] != unanswered || answer.Offset < 0:
				offsets[n] = unread
				errs.add(errNonsense)
			default:
				offsets[n] = answer.Offset
			}
		}
	}
	for n, offset := range offsets {
		if offset == unanswered {
			offsets[n] = unread
			errs.add(errNonsense)
		}
	}
	return offsets, errs.join()
}

func listOffsetsRequest(layout *snapshot.Layout, asked []snapshot.Index, which end) *kmsg.ListOffsetsRequest {
	req := &kmsg.ListOffsetsRequest{ReplicaID: which.replicaID, IsolationLevel: which.isolation}
	partitions := make([]kmsg.ListOffsetsRequestTopicPartition, 0, len(asked))
	byTopic(layout, asked, func(topic snapshot.Topic, run []snapshot.Index) {
		for _, i := range run {
			// With the epoch, a deposed leader refuses instead of giving an old answer.
			partitions = append(partitions, kmsg.ListOffsetsRequestTopicPartition{
				Partition: int32(i - topic.First), CurrentLeaderEpoch: layout.Placements[i].Epoch, Timestamp: which.timestamp,
			})
		}
		req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic.Name, Partitions: partitions[len(partitions)-len(run):]})
	})
	return req
}

// learnFromError outdates the metadata if an error says that it is wrong.
func (c *cluster) learnFromError(topic string, code int16, which end) {
	switch code {
	case kerr.UnknownTopicOrPartition.Code:
		if which == lastStable { // Only a leader is asked for that.
			c.metadata.deleted.Store(topic, true)
		}
		c.metadata.outdate()
	case kerr.NotLeaderForPartition.Code, kerr.FencedLeaderEpoch.Code, kerr.UnknownLeaderEpoch.Code, kerr.LeaderNotAvailable.Code:
		c.metadata.outdate()
	}
}
