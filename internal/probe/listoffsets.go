package probe

import (
	"errors"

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

// readEnd asks the leaders in parallel, and passes on each offset that could be read.
func (r *round) readEnd(partitions []snapshot.Index, which end, read func(snapshot.Index, int64)) {
	r.byLeader(r.snap.Layout, partitions).each(func(b *broker, share []snapshot.Index) {
		for n, offset := range r.listOffsets(b, r.snap.Layout, share, which) {
			if offset != unread {
				read(share[n], offset)
			}
		}
	})
}

// listOffsets asks one broker for one end of each partition in its share.
// The result is in the order of the share, with unread for each failure.
func (r *round) listOffsets(b *broker, layout *snapshot.Layout, share []snapshot.Index, which end) []int64 {
	const unanswered = -2
	offsets := make([]int64, len(share))
	if len(share) == 0 {
		return offsets
	}
	for n := range offsets {
		offsets[n] = unanswered
	}
	resp, ok := ask[*kmsg.ListOffsetsResponse](r, b, listOffsetsRequest(layout, share, which))
	if ok {
		find := shareFinder{layout: layout, share: share}
		for _, topic := range resp.Topics {
			find.enter(topic.Topic)
			for p := range topic.Partitions {
				answer := &topic.Partitions[p]
				n, asked := find.position(answer.Partition)
				switch {
				case !asked:
				case answer.ErrorCode != 0:
					offsets[n] = unread
					r.noteOffsetError(b, topic.Topic, answer.ErrorCode, which)
				case offsets[n] != unanswered || answer.Offset < 0:
					offsets[n] = unread
					r.note(b, errNonsense)
				default:
					offsets[n] = answer.Offset
				}
			}
		}
	}
	for n, offset := range offsets {
		if offset == unanswered {
			offsets[n] = unread
			if ok {
				r.note(b, errNonsense)
			}
		}
	}
	return offsets
}

func listOffsetsRequest(layout *snapshot.Layout, share []snapshot.Index, which end) *kmsg.ListOffsetsRequest {
	req := &kmsg.ListOffsetsRequest{ReplicaID: which.replicaID, IsolationLevel: which.isolation}
	partitions := make([]kmsg.ListOffsetsRequestTopicPartition, 0, len(share))
	byTopic(layout, share, func(topic snapshot.Topic, run []snapshot.Index) {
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

func (r *round) noteOffsetError(b *broker, topic string, code int16, which end) {
	if meansMoved(code) {
		r.locked(func() {
			r.metadata.outdate()
			if code == kerr.UnknownTopicOrPartition.Code && which == lastStable {
				r.metadata.gone[topic] = true
			}
		})
	}
	r.accept(b, code)
}
