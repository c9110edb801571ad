package probe

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

const (
	producerBytes = 37
	// sharedReplyBytes bounds a reply on several partitions, if they prove far larger than expected.
	sharedReplyBytes = 4 * batchCost * producerBytes
)

// producersRequest is DescribeProducers for ascending partitions.
type producersRequest struct {
	kmsg.DescribeProducersRequest
	layout *snapshot.Layout
	asked  []snapshot.Index
	ended  map[int64]bool // the producers to keep though they have nothing open
}

func newProducersRequest(layout *snapshot.Layout, asked []snapshot.Index, ended map[int64]bool) *producersRequest {
	q := &producersRequest{layout: layout, asked: asked, ended: ended}
	byTopic(layout, asked, func(topic snapshot.Topic, run []snapshot.Index) {
		q.Topics = append(q.Topics, kmsg.DescribeProducersRequestTopic{Topic: topic.Name, Partitions: numbers(topic, run)})
	})
	return q
}

// MaxReplyBytes implements kafka.Bounded.
func (q *producersRequest) MaxReplyBytes() int64 {
	if len(q.asked) == 1 {
		return kafka.MaxReplyBytes
	}
	return sharedReplyBytes
}

func (q *producersRequest) ResponseKind() kmsg.Response { return &producersReply{request: q} }

// producersReply leaves out the finished producers, of which a partition can have a day's worth.
type producersReply struct {
	kmsg.DescribeProducersResponse
	request   *producersRequest
	described []partitionProducers
	errs      errorSet
}

// partitionProducers is a leader's answer for one partition.
type partitionProducers struct {
	index                snapshot.Index
	refused              bool
	kept                 []snapshot.Producer
	count                int32
	transactional, plain bool // it has such producers
}

func (a *producersReply) ReadFrom(src []byte) error {
	r, match := wireReader{kbin.Reader{Src: src}, true}, replyMatcher{layout: a.request.layout, asked: a.request.asked}
	a.ThrottleMillis, a.described = r.Int32(), make([]partitionProducers, 0, len(a.request.asked))
	for range r.count() {
		match.enter(r.text())
		for range r.count() {
			partition, code, _ := r.Int32(), r.Int16(), r.text()
			p := a.readProducers(&r)
			r.endStruct()
			n, asked := match.position(partition)
			if p.refused = code == kerr.TopicAuthorizationFailed.Code; asked && (p.refused || a.errs.ok(code)) {
				p.index = a.request.asked[n]
				a.described = append(a.described, p)
			}
		}
		r.endStruct()
	}
	r.endStruct()
	return r.Complete()
}

func (a *producersReply) readProducers(r *wireReader) (p partitionProducers) {
	p.count = max(r.count(), 0)
	for range p.count {
		id, _, sequence, stamp, coordinatorEpoch, start := r.Int64(), r.Int32(), r.Int32(), r.Int64(), r.Int32(), r.Int64()
		r.endStruct()
		transactional := start >= 0 || coordinatorEpoch >= 0 // It has a transaction open, or has had a marker.
		p.transactional, p.plain = p.transactional || transactional, p.plain || !transactional
		if r.Ok() && (start >= 0 || transactional && a.request.ended[id]) {
			p.kept = append(p.kept, snapshot.Producer{ID: id, StartOffset: max(start, snapshot.NotOpen), Sequence: sequence, Stamp: stamp})
		}
	}
	return p
}
