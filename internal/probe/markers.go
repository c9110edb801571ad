package probe

import (
	"context"
	"iter"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

const (
	// producerMemory is a little under Kafka's default producer.id.expiration.ms.
	producerMemory = 23 * time.Hour
	// clockMargin is how many milliseconds a producer's clock may be ahead of the broker's with no sign of it in the log.
	clockMargin = 1000
)

// lookup asks for the first entry of a log, record or marker, that is stamped at or after a time.
type lookup struct {
	from          int64
	offset, stamp int64 // the answer; unread if there is none
}

// search yields the lookups that a tail needs, and goes on when each has its answer.
//
// No marker lies before the first entry that is stamped at or after it. So if that entry, for the k-th latest
// marker, is k from the end, the last k entries are markers. What producers stamp on their records can only make this fail.
func (t *tail) search(yield func(*lookup) bool) {
	answers := map[int64]*lookup{}
	at := func(from int64) *lookup {
		if answers[from] == nil {
			answers[from] = &lookup{from, unread, unread}
			yield(answers[from]) // The caller never stops early.
		}
		return answers[from]
	}
	switch {
	case t.Hidden, t.open, t.End == unread:
		return
	case len(t.markers) == 0:
		t.Recent = t.Recent || at(time.Now().Add(-producerMemory).UnixMilli()).offset != unread
		return
	}

	isRun := func(k int) bool {
		stamp := t.markers[k-1].LastTimestamp
		count := sort.Search(len(t.markers), func(n int) bool { return t.markers[n].LastTimestamp < stamp })
		return at(stamp).stamp == stamp && at(stamp).offset == t.End-int64(count)
	}
	run := int(min(int64(len(t.markers)), max(t.End-t.from, 1), longestRun))
	if !isRun(run) { // Most runs are short, so the search doubles first.
		least := 0
		for k := 1; k < run && isRun(k); k *= 2 {
			least = k
		}
		run = least + sort.Search(max(min(2*least, run)-least-1, 0), func(n int) bool { return !isRun(least + n + 1) })
	}
	if t.Markers = int64(run); t.End-t.Markers <= t.from {
		return
	}
	if most := t.mostMarkers(at); most <= longestRun {
		t.MostMarkers, t.Committed = int64(most), most == 0
	}
}

// mostMarkers bounds the run from above. Each producer has at most one marker in it.
func (t *tail) mostMarkers(at func(from int64) *lookup) int {
	latest := t.markers[0].LastTimestamp
	if t.Markers == 0 && t.End == t.stable && at(latest+1).offset == t.End-1 {
		return 0 // No record of a transaction that has ended can be the last entry.
	}
	// The markers before a pause are not in the run if more entries than the later markers are stamped after that pause.
	for k := max(int(t.Markers), 1); k < len(t.markers); k++ {
		if after := t.markers[k].LastTimestamp + clockMargin; after <= t.markers[k-1].LastTimestamp {
			if first := at(after).offset; first != unread && first < t.stable-int64(k) && (t.Markers > 0 || at(latest+clockMargin).offset == unread) {
				return k
			}
			break
		}
	}
	return len(t.markers)
}

// searchByTime runs the searches side by side, because a request can name a partition only once.
func searchByTime(ctx context.Context, b *broker, layout *snapshot.Layout, tails []*tail) (err error) {
	searches := make([]func() (*lookup, bool), len(tails))
	for n, t := range tails {
		next, stop := iter.Pull(t.search)
		defer stop()
		searches[n] = next
	}
	for {
		lookups := map[snapshot.Partition]*lookup{}
		req := &kmsg.ListOffsetsRequest{ReplicaID: -1}
		for n, t := range tails {
			l, more := searches[n]()
			if !more {
				continue
			}
			if last := len(req.Topics) - 1; last < 0 || req.Topics[last].Topic != t.Topic {
				req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: t.Topic})
			}
			topic := &req.Topics[len(req.Topics)-1]
			topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{
				Partition: t.Number, CurrentLeaderEpoch: layout.Placements[t.index].Epoch, Timestamp: max(l.from, 0),
			})
			lookups[t.Partition] = l
		}
		if len(lookups) == 0 {
			return err
		}
		if err == nil {
			err = answerLookups(ctx, b, req, lookups)
		}
		for _, t := range tails {
			t.failed = t.failed || lookups[t.Partition] != nil
		}
	}
}

// answerLookups fills in lookups, and removes those that it has.
func answerLookups(ctx context.Context, b *broker, req *kmsg.ListOffsetsRequest, lookups map[snapshot.Partition]*lookup) error {
	resp, err := ask[*kmsg.ListOffsetsResponse](ctx, b, req)
	if err != nil {
		return err
	}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			partition := snapshot.Partition{Topic: topic.Topic, Number: p.Partition}
			if l := lookups[partition]; l != nil && p.ErrorCode == 0 {
				l.offset, l.stamp = max(p.Offset, unread), p.Timestamp
				delete(lookups, partition)
			}
		}
	}
	return nil
}
