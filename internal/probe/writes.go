package probe

import (
	"slices"

	"kafka_txn_exporter/internal/snapshot"
)

// A transaction is silent, at no cost, if none of its partitions grew. If one did, that may be another writer.

// appendWriteChecks asks first for the partition that each transaction wrote last, because one write settles
// the question. It returns the transactions for which that was the only one.
func appendWriteChecks(wants []want, snap *snapshot.Snapshot, focus snapshot.Focus, brokers int) (_ []want, checked []*snapshot.Transaction) {
	// Queueing baselines far beyond their allowance would only cost time.
	enough := len(wants) + 2*brokers*allowance[needBaseline]/partitionCost
	appendBaselines := func(txn *snapshot.Transaction) {
		if len(wants) < enough {
			wants = appendGrown(wants, snap, txn, needBaseline)
		}
	}
	for n := range snap.Coordinators.Transactions {
		txn := &snap.Coordinators.Transactions[n]
		followed := focus.Transactions[txn.ID]
		same := followed.Start.Equal(txn.Start)
		if i, wanted := snap.Layout.Index(followed.EndShownOn); wanted && (!same || !txn.State.Open() || txn.State.Completing()) && !txn.State.Commits() {
			wants = append(wants, want{i, needSilence})
		}
		if same && txn.State == snapshot.Ongoing {
			wants = append(wants, wanting(needName, snap.Layout.Indexes(followed.WithoutBaseline))...)
		}
		last, written := snap.Layout.Index(followed.LastWritten)
		switch {
		case txn.State != snapshot.Ongoing, same && !followed.CheckWrites:
		case !same:
			if first := slices.IndexFunc(txn.Indexes, func(i snapshot.Index) bool { return grew(snap, i) }); first >= 0 && txn.Timeout <= focus.BaselineTimeout {
				wants = append(wants, want{txn.Indexes[first], needName}) // With one, the next collection need not read them all.
				appendBaselines(txn)
			}
		case written && grew(snap, last):
			wants, checked = append(wants, want{last, needSilence}), append(checked, txn)
			appendBaselines(txn)
		default:
			wants = appendGrown(wants, snap, txn, needSilence)
		}
	}
	return wants, checked
}

// remainingWriteChecks are the other partitions of the transactions that were not seen to write where they had last.
func remainingWriteChecks(snap *snapshot.Snapshot, focus snapshot.Focus, checked []*snapshot.Transaction) (wants []want) {
	for _, txn := range checked {
		followed := focus.Transactions[txn.ID]
		last, _ := snap.Layout.Index(followed.LastWritten)
		if held := snap.Held[last]; held.Reading == snapshot.PutOff || slices.Contains(held.Producers, followed.LastRecord) {
			wants = appendGrown(wants, snap, txn, needSilence)
		}
	}
	return wants
}

func appendGrown(wants []want, snap *snapshot.Snapshot, txn *snapshot.Transaction, why need) []want {
	for _, i := range txn.Indexes {
		if grew(snap, i) {
			wants = append(wants, want{i, why})
		}
	}
	return wants
}

func grew(snap *snapshot.Snapshot, i snapshot.Index) bool {
	return snap.Held[i] != nil && snap.Held[i].Grew
}
