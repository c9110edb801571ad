package probe

import "kafka_txn_exporter/internal/snapshot"

// spareMemory is what a collection needs for each partition. The next uses it again, so that an idle cluster makes little garbage.
type spareMemory struct {
	offsets []snapshot.Offsets
	heldAt  []*snapshot.Held
	held    []snapshot.Held
	covers  []cover
}

// reuse returns zeroed elements. It lets go of memory that is far more than is needed.
func reuse[T any](spare *[]T, size int) []T {
	if cap(*spare) < size || cap(*spare) > 4*size {
		*spare = make([]T, size, size+size/16)
	}
	*spare = (*spare)[:size]
	clear(*spare)
	return *spare
}
