package probe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

var (
	errStateLogOffline = errors.New("a partition of " + snapshot.StateTopic + " has no leader, so its transactions cannot be seen")
	errUnknownStates   = errors.New("the broker does not know the states of open transactions by their names")
)

// coordinatorReply is what one broker said of its transactions.
type coordinatorReply struct {
	listed  bool
	openIDs []string
	descriptions
}

// readTransactions lists the open transactions, and describes them and the followed ones.
func (c *cluster) readTransactions(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	view := &snap.Coordinators
	view.From, view.StateLog = time.Now(), c.metadata.stateLog
	followed := map[int32][]string{}
	for id, txn := range focus.Transactions {
		followed[txn.Coordinator] = append(followed[txn.Coordinator], id)
	}
	replies, err := fromEach(c.members, func(b *broker) (reply coordinatorReply, err error) {
		if b.listing.takeTurn() {
			start, overhead := time.Now(), b.roundTrip+b.Throttle()
			reply.openIDs, err = listOpen(ctx, b)
			b.listing.record(start, time.Since(start)-overhead, err)
			reply.listed = err == nil
		}
		reply.descriptions, err = describe(ctx, b, slices.Concat(reply.openIDs, followed[b.id], followed[snapshot.NoBroker]))
		return reply, errors.Join(b.listing.err, err)
	})
	view.To = time.Now()

	// While a coordinator moves, one broker can list an id and another describe it.
	answered := make(map[string]bool, len(focus.Transactions))
	view.Transactions = make([]snapshot.Transaction, 0, len(focus.Transactions))
	for _, reply := range replies {
		view.Gone = append(view.Gone, reply.gone...)
		for _, id := range reply.gone {
			answered[id] = true
		}
		for _, txn := range reply.found {
			answered[txn.ID], view.Transactions = true, append(view.Transactions, c.located(txn, snap.Layout))
		}
	}
	unanswered := func(id string) bool { return !answered[id] }
	for n, b := range c.members {
		if b.listing.err == nil {
			view.ListingPause = max(view.ListingPause, b.listing.pause())
		}
		if replies[n].listed && !slices.ContainsFunc(replies[n].openIDs, unanswered) {
			view.Listed = append(view.Listed, b.id)
		}
		if slices.ContainsFunc(replies[n].elsewhere, unanswered) { // Only the metadata can show whether they have a coordinator.
			c.metadata.outdate()
		}
	}
	if c.anyLeaderless(c.metadata.stateLog) { // Its transactions are missing from the listings with no error.
		c.metadata.outdate()
		return errors.Join(err, errStateLogOffline)
	}
	return err
}

// readNewTopics reads at once a topic that only a coordinator has named. A scrape later, its transaction would be found silent a scrape late.
func (c *cluster) readNewTopics(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
	txns := snap.Coordinators.Transactions
	if !c.metadata.outdated.Load() || !slices.ContainsFunc(txns, func(txn snapshot.Transaction) bool { return len(txn.Indexes) < len(txn.Watched) }) {
		return nil
	}
	err := errors.Join(c.refreshIfDue(ctx, answering(c.members), focus), c.readOffsets(ctx, snap, focus))
	return errors.Join(err, c.describeAgain(ctx, snap))
}

// describeAgain makes the open transactions newer than the offsets. One that had ended before those were read would look silent.
func (c *cluster) describeAgain(ctx context.Context, snap *snapshot.Snapshot) error {
	view, open := &snap.Coordinators, map[int32][]string{}
	for _, txn := range view.Transactions {
		if txn.State.Open() {
			open[txn.Coordinator] = append(open[txn.Coordinator], txn.ID)
		}
	}
	replies, err := fromEach(c.members, func(b *broker) (descriptions, error) { return describe(ctx, b, open[b.id]) })
	view.To = time.Now()
	newer := map[string]snapshot.Transaction{}
	for _, reply := range replies {
		for _, txn := range reply.found {
			newer[txn.ID] = txn
		}
	}
	for n, txn := range view.Transactions {
		if again, found := newer[txn.ID]; found && again.Coordinator == txn.Coordinator {
			txn = again
		}
		view.Transactions[n] = c.located(txn, snap.Layout)
	}
	return err
}

// located fills in which of a transaction's partitions are watched, and their indexes.
func (c *cluster) located(txn snapshot.Transaction, layout *snapshot.Layout) snapshot.Transaction {
	txn.Watched, txn.Indexes = txn.Partitions, layout.Indexes(txn.Partitions)
	if len(txn.Indexes) < len(txn.Partitions) {
		txn.Watched = c.watched(txn.Partitions)
	}
	return txn
}

// watched keeps the partitions that pass the topic filters, and has the metadata refreshed if it lacks one.
func (c *cluster) watched(partitions []snapshot.Partition) []snapshot.Partition {
	unwatched := func(p snapshot.Partition) bool {
		if _, known := c.metadata.layout.Index(p); known {
			return false
		}
		if !c.watchTopic(p.Topic) {
			return true
		}
		c.metadata.seek(p.Topic)
		return false
	}
	return slices.DeleteFunc(slices.Clone(partitions), unwatched)
}

func listOpen(ctx context.Context, b *broker) (ids []string, err error) {
	req := kmsg.NewPtrListTransactionsRequest()
	for _, state := range snapshot.OpenStates {
		req.StateFilters = append(req.StateFilters, string(state))
	}
	listed, err := list(ctx, b, req)
	for _, txn := range listed {
		ids = append(ids, txn.TransactionalID)
	}
	return ids, err
}

func list(ctx context.Context, b *broker, req *kmsg.ListTransactionsRequest) ([]kmsg.ListTransactionsResponseTransactionState, error) {
	resp, err := ask[*kmsg.ListTransactionsResponse](ctx, b, req)
	switch {
	case err != nil:
		return nil, err
	case resp.ErrorCode != 0:
		return nil, kerr.ErrorForCode(resp.ErrorCode)
	case len(resp.UnknownStateFilters) > 0:
		return nil, errUnknownStates
	}
	return resp.TransactionStates, nil
}

// descriptions are one broker's answers on some ids. An id that is in none of the lists met an error.
type descriptions struct {
	found     []snapshot.Transaction
	gone      []string // it has no record of them, or may not show it
	elsewhere []string // it is not their coordinator
}

func describe(ctx context.Context, b *broker, ids []string) (d descriptions, err error) {
	if len(ids) == 0 {
		return d, nil
	}
	req := &kmsg.DescribeTransactionsRequest{TransactionalIDs: inOrder(slices.Clone(ids), cmp.Compare)}
	resp, err := ask[*kmsg.DescribeTransactionsResponse](ctx, b, req)
	if err != nil {
		return d, err
	}
	var errs errorSet
	d.found = make([]snapshot.Transaction, 0, len(resp.TransactionStates))
	for _, state := range resp.TransactionStates {
		switch state.ErrorCode {
		case 0:
			d.found = append(d.found, transaction(b, state))
		case kerr.NotCoordinator.Code:
			d.elsewhere = append(d.elsewhere, state.TransactionalID)
		case kerr.TransactionalIDAuthorizationFailed.Code:
			errs.ok(state.ErrorCode)
			fallthrough
		case kerr.TransactionalIDNotFound.Code:
			d.gone = append(d.gone, state.TransactionalID)
		default:
			errs.ok(state.ErrorCode)
		}
	}
	return d, errs.join()
}

func transaction(b *broker, state kmsg.DescribeTransactionsResponseTransactionState) snapshot.Transaction {
	txn := snapshot.Transaction{
		ID: state.TransactionalID, ProducerID: state.ProducerID, Epoch: state.ProducerEpoch, Coordinator: b.id, State: snapshot.State(state.State),
		Timeout: time.Duration(max(state.TimeoutMillis, 0)) * time.Millisecond, Start: time.UnixMilli(state.StartTimestamp),
	}
	for _, topic := range state.Topics {
		txn.Partitions = slices.Grow(txn.Partitions, len(topic.Partitions))
		for _, number := range topic.Partitions {
			txn.Partitions = append(txn.Partitions, snapshot.Partition{Topic: topic.Topic, Number: number})
		}
	}
	return txn
}
