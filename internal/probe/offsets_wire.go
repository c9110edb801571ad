package probe

import (
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const firstOffsetsWithEpoch = 4

// offsetsRequest is ListOffsets for one end of ascending partitions.
type offsetsRequest struct {
	kmsg.ListOffsetsRequest
	layout *snapshot.Layout
	asked  []snapshot.Index
	which  end
}

func (q *offsetsRequest) AppendTo(dst []byte) []byte {
	w := wireWriter{kbin.AppendInt8(kbin.AppendInt32(dst, q.which.replicaID), q.which.isolation), q.IsFlexible()}
	topics := 0
	byTopic(q.layout, q.asked, func(snapshot.Topic, []snapshot.Index) { topics++ })
	w.count(topics)
	byTopic(q.layout, q.asked, func(topic snapshot.Topic, run []snapshot.Index) {
		w.text(topic.Name)
		w.count(len(run))
		w.bytes = q.appendPartitions(w.bytes, topic, run)
		w.endStruct()
	})
	w.endStruct()
	return w.bytes
}

// appendPartitions is the hottest loop of a scrape. It keeps dst in registers, which a wireWriter would not.
func (q *offsetsRequest) appendPartitions(dst []byte, topic snapshot.Topic, run []snapshot.Index) []byte {
	placements, flexible := q.layout.Placements, q.IsFlexible()
	for _, i := range run {
		dst = binary.BigEndian.AppendUint32(dst, uint32(i-topic.First))
		if q.Version >= firstOffsetsWithEpoch { // With the epoch, a deposed leader refuses instead of giving an old answer.
			dst = binary.BigEndian.AppendUint32(dst, uint32(placements[i].Epoch))
		}
		if dst = binary.BigEndian.AppendUint64(dst, uint64(q.which.timestamp)); flexible {
			dst = append(dst, 0)
		}
	}
	return dst
}

func (q *offsetsRequest) ResponseKind() kmsg.Response {
	return &offsetsReply{ListOffsetsResponse: kmsg.ListOffsetsResponse{Version: q.Version}, request: q, failures: map[topicError]bool{}}
}

// offsetsReply has the offsets in the order asked, with unread for each failure.
type offsetsReply struct {
	kmsg.ListOffsetsResponse
	request  *offsetsRequest
	offsets  []int64
	failures map[topicError]bool
	errs     errorSet
}

type topicError struct {
	topic string
	code  int16
}

func (a *offsetsReply) ReadFrom(src []byte) error {
	const unanswered = -2
	a.offsets = slices.Repeat([]int64{unanswered}, len(a.request.asked))
	r, match := wireReader{kbin.Reader{Src: src}, a.IsFlexible()}, replyMatcher{layout: a.request.layout, asked: a.request.asked}
	fieldBytes := 22
	if a.Version >= firstOffsetsWithEpoch {
		fieldBytes += 4
	}
	a.ThrottleMillis = r.Int32()
	for range r.count() {
		match.enter(r.text())
		for range r.count() {
			fields := r.Span(fieldBytes) // number, error code, timestamp, offset, and perhaps the epoch
			if r.endStruct(); fields == nil {
				return kbin.ErrNotEnoughData
			}
			partition, code, offset := int32(binary.BigEndian.Uint32(fields)), int16(binary.BigEndian.Uint16(fields[4:])), int64(binary.BigEndian.Uint64(fields[14:]))
			switch n, asked := match.position(partition); {
			case !asked:
			case code != 0:
				a.offsets[n], a.failures[topicError{match.topic.Name, code}] = unread, true
				a.errs.ok(code)
			case a.offsets[n] != unanswered || offset < 0:
				a.offsets[n] = unread
				a.errs.add(errNonsense)
			default:
				a.offsets[n] = offset
			}
		}
		r.endStruct()
	}
	for n, offset := range a.offsets {
		if offset == unanswered {
			a.offsets[n] = unread
			a.errs.add(errNonsense)
		}
	}
	r.endStruct()
	return r.Complete()
}
