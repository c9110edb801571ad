package probe

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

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
	resp, err := ask[*offsetsReply](ctx, b, &offsetsRequest{layout: layout, asked: partitions, which: which})
	if err != nil {
		return slices.Repeat([]int64{unread}, len(partitions)), err
	}
	for failure := range resp.failures {
		c.learnFromError(failure.topic, failure.code, which)
	}
	return resp.offsets, resp.errs.join()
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
