package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// Focus is what the next snapshot should look at closely.
func (d *Diagnoser) Focus() snapshot.Focus {
	focus := snapshot.Focus{
		Partitions: make([]snapshot.Partition, 0, len(d.report.Holds)), Transactions: make(map[string]int32, len(d.txns)),
		Owners: map[int64]string{}, GroupFocus: d.groupFocus(),
	}
	for _, hold := range d.report.Holds {
		if hold.Notable {
			focus.Partitions = append(focus.Partitions, hold.Partition)
		}
		if blocker := hold.Blocker; blocker.Producer.Known && blocker.TransactionalID != "" {
			focus.Owners[blocker.Producer.Value.ID] = blocker.TransactionalID
		}
		if hold.Stalled.Known {
			focus.Stalled = append(focus.Stalled, hold.Partition)
		}
	}
	for _, app := range d.applications.regular {
		if app.failedID != "" {
			focus.Transactions[app.failedID] = snapshot.NoBroker
		}
	}
	for id, txn := range d.txns {
		if focus.Transactions[id] = txn.Coordinator; !d.openNow(txn) {
			focus.Transactions[id] = snapshot.NoBroker
		}
	}
	for name, topic := range d.topics {
		if topic.transactional {
			focus.TransactionalTopics = append(focus.TransactionalTopics, name)
		}
	}
	return focus
}
