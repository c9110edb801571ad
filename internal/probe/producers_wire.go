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

func (a *producersReply) ReadFrom(src []byte) (err error) {
	a.described = make([]partitionProducers, 0, len(a.request.asked))
	a.ThrottleMillis, err = readTables(a.request, src, a.readProducers, func(n int, code int16, p partitionProducers) {
		if p.refused = code == kerr.TopicAuthorizationFailed.Code; p.refused || a.errs.ok(code) {
			p.index = a.request.asked[n]
			a.described = append(a.described, p)
		}
	})
	return err
}

func (a *producersReply) readProducers(r *wireReader) (p partitionProducers) {
	p.count = max(r.count(), 0)
	for range p.count {
		entry := readProducer(r)
		p.transactional, p.plain = p.transactional || entry.transactional(), p.plain || !entry.transactional()
		if r.Ok() && (entry.open() || entry.transactional() && a.request.ended[entry.ProducerID]) {
			p.kept = append(p.kept, snapshot.Producer{
				ID: entry.ProducerID, StartOffset: max(entry.start, snapshot.NotOpen), Sequence: entry.LastSequence, Stamp: entry.LastTimestamp,
			})
		}
	}
	return p
}

// readTables has readTable reduce each partition's array of producers, and passes on those that were asked for, with their position.
func readTables[T any](q *producersRequest, src []byte, readTable func(*wireReader) T, found func(n int, code int16, table T)) (throttleMillis int32, err error) {
	r, match := wireReader{kbin.Reader{Src: src}, true}, replyMatcher{layout: q.layout, asked: q.asked}
	throttleMillis = r.Int32()
	for range r.count() {
		match.enter(r.text())
		for range r.count() {
			partition, code, _, table := r.Int32(), r.Int16(), r.text(), readTable(&r)
			r.endStruct()
			if n, asked := match.position(partition); asked {
				found(n, code, table)
			}
		}
		r.endStruct()
	}
	r.endStruct()
	return throttleMillis, r.Complete()
}

// producerEntry is what a partition remembers of a producer. After a marker, its timestamp is the marker's.
type producerEntry struct {
	ProducerID                  int64
	ProducerEpoch, LastSequence int32
	LastTimestamp               int64
	coordinatorEpoch            int32
	start                       int64
}

func readProducer(r *wireReader) producerEntry {
	entry := producerEntry{r.Int64(), r.Int32(), r.Int32(), r.Int64(), r.Int32(), r.Int64()}
	r.endStruct()
	return entry
}

func (e producerEntry) open() bool { return e.start >= 0 }

// transactional: it has a transaction open, or has had a marker.
func (e producerEntry) transactional() bool { return e.open() || e.coordinatorEpoch >= 0 }
