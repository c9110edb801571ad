package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// longestRun bounds the markers that are looked at on one partition.
const longestRun = 1024

// tailReader finds out what the end of a log holds, without fetching it.
type tailReader struct {
	cluster *cluster
	listAt  time.Time // when the coordinators may next be listed
}

// tail is one partition while it is examined.
type tail struct {
	snapshot.Tail
	index        snapshot.Index
	from, stable int64           // the offset in question, and the LSO before the producers were read
	open         bool            // it has an open transaction
	markers      []producerEntry // of the producers with none, the latest first, to one past longestRun
	failed       bool
}

// read leaves out a tail that it could not examine.
func (r *tailReader) read(ctx context.Context, snap *snapshot.Snapshot, queries []snapshot.TailQuery) error {
	byIndex, wanted := map[snapshot.Index]*tail{}, []snapshot.Index(nil)
	for _, query := range queries {
		if i, watched := snap.Layout.Index(query.Partition); watched && snap.Offsets[i].Readable {
			byIndex[i] = &tail{Tail: snapshot.Tail{Partition: query.Partition}, index: i, from: query.From, stable: snap.Offsets[i].LSO}
			wanted = append(wanted, i)
		}
	}
	led := r.cluster.byLeader(snap.Layout, wanted)
	examined, err := fromEach(led.brokers(), func(b *broker) ([]*tail, error) {
		tails, err := describeTails(ctx, b, snap.Layout, led[b], byIndex)
		return tails, errors.Join(err, r.measure(ctx, b, snap.Layout, tails))
	})
	tails := slices.Concat(examined...)
	err = errors.Join(err, r.findCommits(ctx, tails))
	for _, t := range tails {
		if !t.failed {
			snap.Tails = append(snap.Tails, t.Tail)
		}
	}
	return err
}

// measure finds the run of markers that each log ends in.
func (r *tailReader) measure(ctx context.Context, b *broker, layout *snapshot.Layout, tails []*tail) error {
	var closed []*tail
	var partitions []snapshot.Index
	for _, t := range tails {
		if !t.open && len(t.markers) > 0 {
			closed, partitions = append(closed, t), append(partitions, t.index)
		}
	}
	// Read after the producers, so that every marker of theirs is below it. A broker that refuses it shows no run.
	ends, _ := r.cluster.listOffsets(ctx, b, layout, partitions, logEnd)
	for n, t := range closed {
		t.End, t.LatestMarker = ends[n], t.markers[0].LastTimestamp
	}
	return searchByTime(ctx, b, layout, tails)
}

// findCommits asks the coordinators how the transactions in each run ended. That takes a listing, so it is paced like one.
func (r *tailReader) findCommits(ctx context.Context, tails []*tail) error {
	var producers []int64
	tails = slices.DeleteFunc(slices.Clone(tails), func(t *tail) bool { return t.MostMarkers == 0 })
	for _, t := range tails {
		for _, marker := range t.markers[:t.MostMarkers] {
			producers = append(producers, marker.ProducerID)
		}
		t.failed = t.failed || time.Now().Before(r.listAt)
	}
	start := time.Now()
	if len(tails) == 0 || start.Before(r.listAt) {
		return nil
	}
	producers = inOrder(producers, cmp.Compare)
	described, err := fromEach(r.cluster.members, func(b *broker) ([]kmsg.DescribeTransactionsResponseTransactionState, error) {
		return describeCommitted(ctx, b, producers)
	})
	if cost := time.Since(start); cost > cheapListing {
		r.listAt = start.Add(min(cost*listingShare, time.Minute))
	}
	committed := map[int64]kmsg.DescribeTransactionsResponseTransactionState{}
	for _, txn := range slices.Concat(described...) {
		if txn.ErrorCode == 0 && snapshot.State(txn.State).Commits() {
			committed[txn.ProducerID] = txn
		}
	}
	for _, t := range tails {
		t.Committed = !slices.ContainsFunc(t.markers[:t.MostMarkers], func(marker producerEntry) bool {
			// The id's last transaction may be a later one, on other partitions. Under version 2 each has its own epoch.
			txn, found := committed[marker.ProducerID]
			return !found || int32(txn.ProducerEpoch) != marker.ProducerEpoch || marker.LastSequence >= 0 && txn.StartTimestamp > marker.LastTimestamp
		})
		t.failed = t.failed || err != nil && !t.Committed
	}
	return err
}

// describeCommitted describes the ids of those of the producers whose last transaction committed.
func describeCommitted(ctx context.Context, b *broker, producers []int64) ([]kmsg.DescribeTransactionsResponseTransactionState, error) {
	listing, err := ask[*kmsg.ListTransactionsResponse](ctx, b, &kmsg.ListTransactionsRequest{
		ProducerIDFilters: producers, StateFilters: []string{string(snapshot.PrepareCommit), string(snapshot.CompleteCommit)},
	})
	if errors.Is(err, kafka.ErrUnsupported) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	req := &kmsg.DescribeTransactionsRequest{}
	for _, txn := range listing.TransactionStates {
		req.TransactionalIDs = append(req.TransactionalIDs, txn.TransactionalID)
	}
	if len(req.TransactionalIDs) == 0 {
		return nil, kerr.ErrorForCode(listing.ErrorCode)
	}
	resp, err := ask[*kmsg.DescribeTransactionsResponse](ctx, b, req)
	if err != nil {
		return nil, err
	}
	return resp.TransactionStates, nil
}
