package probe

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// batchGrowth is how many times more partitions each request names than the last. A table's size shows only once it is read.
const batchGrowth = 8

// describeTails returns the tails whose leader answered, in ascending order. Once it has read batchCost producers, it leaves out the rest.
func describeTails(ctx context.Context, b *broker, layout *snapshot.Layout, partitions []snapshot.Index, byIndex map[snapshot.Index]*tail) (tails []*tail, err error) {
	for size, room := 1, batchCost; len(partitions) > 0 && room > 0; {
		batch := partitions[:min(size, len(partitions))]
		reply, err := ask[*tailsReply](ctx, b, tailsRequest{newProducersRequest(layout, batch, nil)})
		switch {
		case errors.As(err, new(kafka.ReplyTooLargeError)) && len(batch) > 1:
			size = 1
			continue
		case errors.Is(err, kafka.ErrUnsupported):
			for _, i := range partitions {
				byIndex[i].Hidden, tails = true, append(tails, byIndex[i])
			}
			return tails, nil
		case err != nil:
			return tails, err
		}
		for n, table := range reply.tables {
			if t := byIndex[batch[n]]; table != nil {
				t.Hidden, t.Producers, t.Transactional, t.Recent = table.refused, table.count, table.transactional, table.count > 0
				t.open, t.markers = table.open, table.markers
				tails, room = append(tails, t), room-table.count
			}
		}
		partitions, size = partitions[len(batch):], len(batch)*batchGrowth
	}
	return tails, nil
}

// tailsRequest is a producersRequest, with its bound, whose reply keeps the latest markers.
type tailsRequest struct{ *producersRequest }

func (q tailsRequest) ResponseKind() kmsg.Response { return &tailsReply{request: q.producersRequest} }

type tailsReply struct {
	kmsg.DescribeProducersResponse
	request *producersRequest
	tables  []*tailTable // in the order asked; nil for an error
}

// tailTable is what a tail needs of a partition's producers.
type tailTable struct {
	refused, open        bool
	count, transactional int
	markers              []producerEntry
}

func (a *tailsReply) ReadFrom(src []byte) (err error) {
	a.tables = make([]*tailTable, len(a.request.asked))
	a.ThrottleMillis, err = readTables(a.request, src, readTailTable, func(n int, code int16, table *tailTable) {
		if table.refused = code == kerr.TopicAuthorizationFailed.Code; table.refused || code == 0 {
			a.tables[n] = table
		}
	})
	return err
}

func readTailTable(r *wireReader) *tailTable {
	table, oldestKept := &tailTable{count: int(max(r.count(), 0))}, int64(math.MinInt64)
	for range table.count {
		entry := readProducer(r)
		if !entry.transactional() {
			continue
		}
		table.transactional++
		if entry.open() {
			table.open = true
		} else if entry.LastTimestamp > oldestKept {
			table.markers = append(table.markers, entry)
		}
		if len(table.markers) == 2*longestRun {
			table.markers = latestMarkers(table.markers)
			oldestKept = table.markers[longestRun].LastTimestamp
		}
	}
	table.markers = latestMarkers(table.markers)
	return table
}

// latestMarkers puts the latest first. It keeps one more than the longest run, which shows that there are too many.
func latestMarkers(markers []producerEntry) []producerEntry {
	slices.SortFunc(markers, func(a, b producerEntry) int { return cmp.Compare(b.LastTimestamp, a.LastTimestamp) })
	return markers[:min(len(markers), longestRun+1)]
}
