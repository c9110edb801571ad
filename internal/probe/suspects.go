package probe

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/snapshot"
)

// examineSuspects takes a second look at each hold that the coordinators did not explain.
// Nearly always, its transaction has just ended between two requests.
func (r *round) examineSuspects() {
	blockers := maps.Collect(r.snap.Unclaimed)
	var stillOpen []snapshot.Index
	r.step(snapshot.CollectProducers, func() {
		r.describeProducers(slices.Collect(maps.Keys(blockers)), func(i snapshot.Index, producers []snapshot.Producer) {
			if slices.ContainsFunc(producers, blockers[i].Same) {
				stillOpen = append(stillOpen, i)
			} else {
				r.snap.Held[i].Released = true
			}
		})
	})

	if len(stillOpen) == 0 || !r.snap.Coordinators.Listed || !r.allIDsVisible() {
		return
	}
	// Followers describe producers too, so check that it was the leader all along.
	r.readEnd(r.underAgreedLeaders(stillOpen), lastStable, func(i snapshot.Index, _ int64) { r.snap.Held[i].Orphaned = true })
	r.nameOwners(stillOpen, blockers)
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
	whole := true
	if len(unsought) > 0 {
		each(r.members(), func(b *broker) {
			resp, ok := ask[*kmsg.ListTransactionsResponse](r, b, &kmsg.ListTransactionsRequest{ProducerIDFilters: unsought})
			r.locked(func() {
				if !ok || resp.ErrorCode != 0 {
					whole = false
					return
				}
				for _, txn := range resp.TransactionStates {
					owners[txn.ProducerID] = txn.TransactionalID
				}
			})
		})
	}
	if whole {
		r.owners = owners
	}
	for _, i := range orphaned {
		r.snap.Held[i].Owner = owners[blockers[i].ID]
	}
}
