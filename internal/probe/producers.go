package probe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

var errNoTimeForProducers = errors.New("the partitions have too many producers to read in one scrape")

// producerReader sends DescribeProducers, in replies of bounded size.
type producerReader struct {
	cluster *cluster
	turn    uint64

	mu     sync.Mutex // Brokers share a topic's entry.
	tables tables
}

// producersRead is the result of one step.
type producersRead struct {
	described []partitionProducers
	putOff    []queued
}

func wanting(why need, partitions []snapshot.Index) []want {
	wants := make([]want, len(partitions))
	for n, i := range partitions {
		wants[n] = want{i, why}
	}
	return wants
}

// describe asks the leaders for what their allowance covers, and adds the kinds of producer to the snapshot.
func (r *producerReader) describe(ctx context.Context, snap *snapshot.Snapshot, wants []want) (all producersRead, err error) {
	if len(wants) == 0 {
		return all, nil
	}
	r.turn++
	queues, refused := r.enqueue(snap, wants)
	ended := map[int64]bool{}
	for _, txn := range snap.Coordinators.Transactions {
		if txn.State != snapshot.Ongoing {
			ended[txn.ProducerID] = true
		}
	}
	reads, err := fromEach(slices.Collect(maps.Keys(queues)), func(b *broker) (producersRead, error) {
		return r.drain(ctx, b, snap.Layout, queues[b], ended)
	})
	for _, read := range reads {
		all.described, all.putOff = append(all.described, read.described...), append(all.putOff, read.putOff...)
	}
	all.described = slices.DeleteFunc(all.described, func(p partitionProducers) bool {
		refused = refused || p.refused
		return p.refused
	})
	for _, p := range all.described {
		kinds := snapshot.ProducerKinds{Topic: snap.Layout.TopicAt(p.index).Name, Transactional: p.transactional, Plain: p.plain}
		if n := len(snap.Producers); n == 0 || snap.Producers[n-1] != kinds {
			snap.Producers = append(snap.Producers, kinds)
		}
	}
	if refused {
		err = errors.Join(err, kerr.TopicAuthorizationFailed)
	}
	return all, err
}

// enqueue gives each partition to its leader once, for its greatest need. Only the survey asks again where it was refused.
func (r *producerReader) enqueue(snap *snapshot.Snapshot, wants []want) (queues map[*broker]*queue, refused bool) {
	slices.SortFunc(wants, func(a, b want) int { return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.need, b.need)) })
	queues = map[*broker]*queue{}
	for _, w := range slices.CompactFunc(wants, func(a, b want) bool { return a.index == b.index }) {
		topic, table := r.tables.of(snap.Layout, w.index)
		if topic.refused && w.need != needKinds {
			refused = true
		} else if leader := r.cluster.byID[snap.Layout.Placements[w.index].Leader]; leader != nil {
			if queues[leader] == nil {
				queues[leader] = &queue{most: len(wants)}
			}
			queues[leader].waiting = append(queues[leader].waiting, queued{w, topic, table, snap.Offsets[w.index].LEO})
		}
	}
	return queues, refused
}

// drain sends one batch after another. It leaves most of the time to the steps that follow.
func (r *producerReader) drain(ctx context.Context, b *broker, layout *snapshot.Layout, q *queue, ended map[int64]bool) (read producersRead, err error) {
	var errs errorSet
	for until := time.Now().Add(remaining(ctx) / 4); len(q.waiting) > 0; {
		r.mu.Lock()
		batch := q.nextBatch()
		r.mu.Unlock()
		if len(batch) == 0 {
			break
		}
		asked := make([]snapshot.Index, len(batch))
		for n, w := range batch {
			asked[n] = w.index
		}
		reply, err := ask[*producersReply](ctx, b, newProducersRequest(layout, asked, ended))
		q.spent += requestCost
		switch tooLarge, refused := errors.AsType[kafka.ReplyTooLargeError](err); {
		case refused && len(batch) > 1:
			q.waiting, q.most = append(q.waiting, batch...), max(len(batch)/4, 1) // Only smaller batches show which table it is.
		case refused:
			q.spent += r.learn(batch, asked, []partitionProducers{{index: asked[0], count: int32(tooLarge.Size / producerBytes)}})
			errs = append(errs, err)
		case err != nil:
			return read, errors.Join(errs.join(), err)
		default:
			q.spent += r.learn(batch, asked, reply.described)
			read.described, errs = append(read.described, reply.described...), append(errs, reply.errs...)
		}
		if time.Now().After(until) {
			break
		}
	}
	if slices.ContainsFunc(q.waiting, func(w queued) bool { return w.need == needCause }) {
		errs.add(errNoTimeForProducers)
	}
	read.putOff = slices.Concat(q.putOff, q.waiting)
	return read, errs.join()
}

// learn returns what a reply cost.
func (r *producerReader) learn(batch []queued, asked []snapshot.Index, described []partitionProducers) (cost int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range described {
		n, _ := slices.BinarySearch(asked, p.index)
		w := batch[n]
		if w.topic.refused, w.table.turn = p.refused, r.turn; !p.refused {
			w.learn(p.count, r.turn)
			w.table.leo, w.table.mixed = w.leo, p.transactional && p.plain
		}
		cost += partitionCost + int(p.count)
	}
	return cost
}
