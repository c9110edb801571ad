package probe

import "kafka_txn_exporter/internal/snapshot"

// recheckUnnamed reads the LSO again where no producer is known to hold it. Even a lone broker appends
// a record a moment before it moves the high watermark, and such a gap is gone by now.
func (r *round) recheckUnnamed() {
	var unnamed []snapshot.Index
	for i, held := range r.snap.Holds {
		o := r.snap.Offsets[i]
		if _, named := held.Blocker(o.LSO); !named && o.LSO < o.LEO && (!held.HWStuck || r.heldUnseen(i)) {
			unnamed = append(unnamed, i)
		}
	}
	r.readEnd(unnamed, lastStable, func(i snapshot.Index, lso int64) {
		o := &r.snap.Offsets[i]
		r.snap.Held[i].Released = r.heldUnseen(i) && lso > o.LSO
		if lso >= o.LEO {
			o.LSO, o.HW = o.LEO, o.LEO
		}
	})
}

// findEatenHolds tells an LSO that retention pushes along from one that moves because a transaction ended.
func (r *round) findEatenHolds() {
	var followed []snapshot.Index
	for _, i := range r.indexes(r.focus.Partitions) {
		if r.snap.Held[i] != nil && r.heldUnseen(i) {
			followed = append(followed, i)
		}
	}
	r.readEnd(followed, logStart, func(i snapshot.Index, start int64) {
		r.snap.Held[i].AtLogStart = r.snap.Offsets[i].LSO <= start
	})
}

// heldUnseen reports whether a transaction holds a partition whose producers could not be read.
func (r *round) heldUnseen(i snapshot.Index) bool {
	o := r.snap.Offsets[i]
	return !r.snap.Held[i].ProducersRead && o.LSO < o.HW
}
