package diagnosis

import (
	"cmp"
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// coverers are the transactions seen open in this collection, by each watched partition that they list.
type coverers struct {
	lists  [][]*txnMemory // Partitions with the same transactions share one.
	listAt []int32        // by Index; the first list is empty
}

func (c coverers) of(i snapshot.Index) []*txnMemory { return c.lists[c.listAt[i]] }

func (d *Diagnoser) coverers(partitions int) coverers {
	c := coverers{lists: make([][]*txnMemory, 1, 1+len(d.txns)), listAt: resize(d.holds.listAt[:0], partitions)}
	d.holds.listAt = c.listAt
	extended := map[int32]int32{} // each list, with the transaction at hand
	for _, txn := range d.txns {
		if !d.openNow(txn) {
			continue
		}
		clear(extended)
		for _, i := range txn.Indexes {
			if extended[c.listAt[i]] == 0 {
				extended[c.listAt[i]], c.lists = int32(len(c.lists)), append(c.lists, append(slices.Clip(c.of(i)), txn))
			}
			c.listAt[i] = extended[c.listAt[i]]
		}
	}
	return c
}

// attribute finds the transaction behind the hold, and returns its state if a coordinator showed it.
// Without a producer id, that is the one that it was put down to before, or else the oldest that it may be.
func (h *holdMemory) attribute(coverers []*txnMemory) snapshot.State {
	producer := h.blocker.Producer
	var found *txnMemory
	for _, txn := range coverers {
		if txn == h.txn && h.mayBeBy(txn) { // An older one may have added the partition since.
			found = txn
			break
		}
		if h.mayBeBy(txn) && (found == nil || txn.olderThan(found)) {
			found = txn
		}
	}
	if !producer.Known && h.txn != nil && h.txn != found {
		if !h.txn.over && (found == nil || h.txn.olderThan(found)) {
			return "" // Its coordinator is silent.
		}
		h.disown() // It has ended and the LSO has not moved, so it never was the blocker.
	}
	if producer.Known && h.txn != nil && h.txn.ProducerID != producer.Value.ID {
		h.disown() // It only covered the blocker, which has now been read.
	}
	if found == nil {
		return ""
	}
	h.txn, h.app = found, found.app
	h.blocker = Blocker{TransactionalID: found.ID, Application: found.app.name(), Client: found.client, Producer: producer, Timeout: known(found.Timeout)}
	return found.State
}

// mayBeBy rules out, without a producer id, only what began after the LSO had stopped.
func (h *holdMemory) mayBeBy(txn *txnMemory) bool {
	if producer := h.blocker.Producer; producer.Known {
		return txn.ProducerID == producer.Value.ID
	}
	return txn.birth.notBefore.Before(h.stoppedBy)
}

func (t *txnMemory) olderThan(other *txnMemory) bool {
	return cmp.Or(t.birth.firstSeen.Compare(other.birth.firstSeen), t.Start.Compare(other.Start), cmp.Compare(t.ID, other.ID)) < 0
}

func (h *holdMemory) disown() {
	h.txn, h.app, h.blocker, h.abnormal = nil, nil, Blocker{Producer: h.blocker.Producer}, true
}

// adoptOwner names a hold after the id that an inquiry found for its producer id, if it found one.
func (d *Diagnoser) adoptOwner(hold *holdMemory, id string) {
	if id != "" && id != hold.blocker.TransactionalID {
		hold.app = d.applicationFor(id)
		hold.blocker.TransactionalID, hold.blocker.Application = id, hold.app.name()
	}
}

// behind are the open transactions after the blocker that none of the coverers is.
func (s sighting) behind(coverers []*txnMemory) (others []snapshot.Producer) {
	for _, p := range s.Producers {
		if p.StartOffset != snapshot.NotOpen && p.StartOffset < s.offsets.LEO && (!s.blocker.Known || !p.Same(s.blocker.Value)) &&
			!slices.ContainsFunc(coverers, func(txn *txnMemory) bool { return txn.ProducerID == p.ID }) {
			others = append(others, p)
		}
	}
	return others
}
