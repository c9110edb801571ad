package probe

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

var (
	errStateLogMoving = errors.New("not every leader of " + snapshot.StateTopic + " answered")
	errIDsHidden      = fmt.Errorf("some transactional ids are %w: grant Describe on all of them, and remove any Deny", errDenied)
)

// examineSuspects takes a second look at each hold that the coordinators did not explain.
// Nearly always, its transaction has just ended between two requests.
func (r *round) examineSuspects() {
	claims := r.snap.Coordinators.Claims()
	blockers := map[snapshot.Index]snapshot.Producer{}
	var suspects, unnamed []snapshot.Index
	for i, held := range r.snap.Held {
		o := r.snap.Offsets[i]
		blocker, found := held.Blocker(o.LSO)
		switch {
		case !held.ProducersRead && o.LSO < o.HW:
			unnamed = append(unnamed, i)
		case found && claims[snapshot.Claim{ProducerID: blocker.ID, Partition: r.snap.Layout.Partition(i)}] == nil:
			suspects, blockers[i] = append(suspects, i), blocker
		}
	}

	var stillOpen []snapshot.Index
	r.step(snapshot.CollectProducers, func() {
		r.describeProducers(suspects, func(i snapshot.Index, producers []snapshot.Producer) {
			if slices.ContainsFunc(producers, blockers[i].Same) {
				stillOpen = append(stillOpen, i)
			} else {
				r.snap.Held[i].Released = true
			}
		})
	})
	r.step(snapshot.CollectOffsets, func() {
		r.rereadLSO(unnamed, func(i snapshot.Index, lso int64) { r.snap.Held[i].Released = lso > r.snap.Offsets[i].LSO })
	})

	if len(stillOpen) == 0 || !r.snap.Coordinators.Listed {
		return
	}
	if r.allIDsVisible() && r.stateLogSteady() {
		// Followers describe producers too, so check that it was the leader all along.
		r.rereadLSO(stillOpen, func(i snapshot.Index, _ int64) { r.snap.Held[i].Orphaned = true })
		r.nameOwners(stillOpen, blockers)
	}
}

// nameOwners looks up the ids behind orphaned transactions, once each, because a listing is costly.
func (r *round) nameOwners(orphaned []snapshot.Index, blockers map[snapshot.Index]snapshot.Producer) {
	owners := map[int64]string{}
	var unsought []int64
	for _, i := range orphaned {
		id := blockers[i].ID
		owner, sought := r.owners[id]
		if owners[id] = owner; !sought {
			unsought = append(unsought, id)
		}
	}
	if len(unsought) > 0 {
		each(r.members(), func(b *broker) {
			if resp, ok := ask[*kmsg.ListTransactionsResponse](r, b, &kmsg.ListTransactionsRequest{ProducerIDFilters: unsought}); ok {
				for _, txn := range resp.TransactionStates {
					r.locked(func() { owners[txn.ProducerID] = txn.TransactionalID })
				}
			}
		})
	}
	r.owners = owners
	for _, i := range orphaned {
		r.snap.Held[i].Owner = owners[blockers[i].ID]
	}
}

func (r *round) rereadLSO(partitions []snapshot.Index, read func(snapshot.Index, int64)) {
	r.byLeader(r.snap.Layout, partitions).each(func(b *broker, share []snapshot.Index) {
		for n, lso := range r.listOffsets(b, r.snap.Layout, share, lastStable) {
			if lso != unread {
				read(share[n], lso)
			}
		}
	})
}

// anyBroker is a member that still answers, or nil.
func (r *round) anyBroker() *broker {
	if up := answering(r.members()); len(up) > 0 {
		return up[0]
	}
	r.note(nil, errBrokerDown)
	return nil
}

// stateLogSteady checks, on fresh metadata, that each partition of the state log is led by
// a broker that was listed and that agrees on it. It records their epochs in the snapshot.
func (r *round) stateLogSteady() bool {
	topic, ok := r.lookUp(snapshot.StateTopic)
	if !ok {
		return false
	}
	if topic.ErrorCode == kerr.UnknownTopicOrPartition.Code {
		// With no state log no transaction was ever begun, unless this broker's view lags.
		r.snap.Coordinators.Epochs = "no state log"
		return r.metadata.stateLog == nil && len(r.snap.Coordinators.Transactions) == 0
	}
	if len(topic.Partitions) == 0 {
		return false
	}
	var stateLog snapshot.Layout
	stateLog.Add(snapshot.StateTopic, topic.TopicID, placements(topic))
	var confirmed atomic.Int32
	r.byLeader(&stateLog, allOf(&stateLog)).each(func(b *broker, share []snapshot.Index) {
		if !slices.Contains(r.listOffsets(b, &stateLog, share, highWatermark), unread) {
			confirmed.Add(int32(len(share)))
		}
	})
	if int(confirmed.Load()) < len(stateLog.Placements) {
		r.note(nil, errStateLogMoving)
		r.metadata.outdate()
		return false
	}
	r.snap.Coordinators.Epochs = fmt.Sprint(stateLog.Placements)
	return true
}

// allIDsVisible checks that no ACL can hide a transactional id, which listings leave out in
// silence. Any ACL on an id can: with allow.everyone.if.no.acl.found, even an Allow for another.
func (r *round) allIDsVisible() bool {
	b := r.anyBroker()
	if b == nil {
		return false
	}
	resp, ok := ask[*kmsg.DescribeACLsResponse](r, b, &kmsg.DescribeACLsRequest{
		ResourceType: kmsg.ACLResourceTypeTransactionalId, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	})
	if !ok || resp.ErrorCode != kerr.SecurityDisabled.Code && !r.accept(nil, resp.ErrorCode) {
		return false
	}
	samples := []string{madeUpID()}
	for _, pattern := range resp.Resources {
		id := pattern.ResourceName
		if pattern.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed {
			id += madeUpID()
		}
		samples = append(samples, id)
	}
	return r.mayDescribe(b, samples, errIDsHidden)
}

func madeUpID() string { return "kafka_txn_exporter-probe-" + rand.Text() }

// mayDescribe relies on any broker checking access before it looks an id up. Nothing is created.
func (r *round) mayDescribe(b *broker, ids []string, refusal error) bool {
	slices.Sort(ids)
	ids = slices.Compact(ids)
	resp, ok := ask[*kmsg.DescribeTransactionsResponse](r, b, &kmsg.DescribeTransactionsRequest{TransactionalIDs: ids})
	if !ok {
		return false
	}
	for _, state := range resp.TransactionStates {
		if state.ErrorCode == kerr.TransactionalIDAuthorizationFailed.Code {
			r.note(nil, refusal)
			return false
		}
	}
	return len(resp.TransactionStates) == len(ids)
}
