package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// reportUndecided names what an alert may stand on, though this process cannot say whether it is over.
// It then notes which partitions have been read.
func (d *Diagnoser) reportUndecided(snap *snapshot.Snapshot) {
	undecided, up := &d.report.Undecided, snap.Up()
	for _, topic := range snap.Layout.Topics {
		memory := d.topics[topic.Name]
		for n, o := range snapshot.Slice(snap.Offsets, topic) {
			if o.Readable {
				memory.everRead[n] = true
			} else if up && (memory.holds[n] != nil || !memory.everRead[n]) {
				undecided.Partitions = append(undecided.Partitions, snapshot.Partition{Topic: topic.Name, Number: int32(n)})
			}
		}
	}
	unseen := map[int32]bool{}
	for id, txn := range d.txns {
		if !d.openNow(txn) {
			unseen[snapshot.HomePartition(id, len(d.listings))] = true
		}
	}
	for n, listing := range d.listings {
		if up && (unseen[int32(n)] || listing.began.IsZero() && !snap.Access.OldKafka) {
			undecided.Coordinators = append(undecided.Coordinators, statePartition(snap, int32(n)))
		}
	}
}

// statePartition is not known where the state log is not.
func statePartition(snap *snapshot.Snapshot, n int32) Maybe[int32] {
	if len(snap.Coordinators.StateLog) == 0 {
		return Maybe[int32]{}
	}
	return known(n)
}
