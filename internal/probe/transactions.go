package probe

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

var errStateLogOffline = errors.New("a partition of " + snapshot.StateTopic + " has no leader, so its transactions cannot be seen")

// readTransactions is the transaction probe: it lists the open transactions, and describes them and the followed ones.
func (r *round) readTransactions() {
	view := &r.snap.Coordinators
	view.From, view.StateLog = time.Now(), r.metadata.stateLog
	listing := r.listing.due(view.From)
	view.Listed = listing
	followed := map[int32][]string{}
	for id, coordinator := range r.focus.Transactions {
		followed[coordinator] = append(followed[coordinator], id)
	}

	var costliest time.Duration
	disowned := map[string]bool{}
	each(r.members(), func(b *broker) {
		var listed []string
		whole, cost := true, time.Duration(0)
		if listing {
			start := time.Now()
			listed, whole = r.listOpen(b)
			cost = time.Since(start) - b.roundTrip // One that timed out was costly too.
		}
		described, complete := r.describe(b, listed, followed[b.id], disowned)
		r.locked(func() {
			view.Transactions = append(view.Transactions, described...)
			view.Answered = view.Answered || listing && whole
			view.Listed = view.Listed && whole && complete
			costliest = max(costliest, cost)
		})
	})
	view.To = time.Now()
	if listing {
		r.listing.record(view.From, costliest)
		r.listing.problems = r.problemsOf(snapshot.CollectTransactions)
	}
	maps.Copy(r.problems, r.listing.problems)
	view.ListingPause = r.listing.pause

	// A coordinator that is offline is missing from the listings with no error.
	if r.anyLeaderless(r.metadata.stateLog) {
		view.Listed = false
		r.note(nil, errStateLogOffline)
		r.metadata.outdate()
	}
	for _, txn := range view.Transactions {
		delete(disowned, txn.ID)
		for _, p := range txn.Partitions {
			r.seek(p)
		}
	}
	if len(disowned) > 0 { // Only the metadata can show whether they have a coordinator.
		r.metadata.outdate()
	}
}

func (r *round) listOpen(b *broker) (ids []string, ok bool) {
	req := kmsg.NewPtrListTransactionsRequest()
	for _, state := range snapshot.OpenStates {
		req.StateFilters = append(req.StateFilters, string(state))
	}
	resp, ok := ask[*kmsg.ListTransactionsResponse](r, b, req)
	if !ok || !r.accept(b, resp.ErrorCode) {
		return nil, false
	}
	if len(resp.UnknownStateFilters) > 0 {
		r.note(b, errors.New("the broker does not know the states of open transactions by their names"))
		return nil, false
	}
	for _, txn := range resp.TransactionStates {
		ids = append(ids, txn.TransactionalID)
	}
	return ids, true
}

// describe reads a coordinator's records, and adds to disowned the ids that are not its own.
// complete is false if one of the listed ids could not be read.
func (r *round) describe(b *broker, listed, followed []string, disowned map[string]bool) (described []snapshot.Transaction, complete bool) {
	ids := slices.Concat(listed, followed)
	if len(ids) == 0 {
		return nil, true
	}
	slices.Sort(ids)
	resp, ok := ask[*kmsg.DescribeTransactionsResponse](r, b, &kmsg.DescribeTransactionsRequest{TransactionalIDs: slices.Compact(ids)})
	if !ok {
		return nil, false
	}
	answered := make(map[string]bool, len(resp.TransactionStates))
	for _, state := range resp.TransactionStates {
		switch state.ErrorCode {
		case kerr.TransactionalIDNotFound.Code:
			answered[state.TransactionalID] = true
		case kerr.NotCoordinator.Code:
			r.locked(func() { disowned[state.TransactionalID] = true })
		default:
			if r.accept(b, state.ErrorCode) {
				answered[state.TransactionalID] = true
				described = append(described, transaction(b, state))
			}
		}
	}
	return described, !slices.ContainsFunc(listed, func(id string) bool { return !answered[id] })
}

func transaction(b *broker, state kmsg.DescribeTransactionsResponseTransactionState) snapshot.Transaction {
	txn := snapshot.Transaction{
		ID: state.TransactionalID, ProducerID: state.ProducerID, Coordinator: b.id, State: snapshot.State(state.State),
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
