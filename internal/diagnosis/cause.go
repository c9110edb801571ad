package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// Cause is why a partition is held. It is a label value.
type Cause string

// The causes, by whether the hold ends by itself.
const (
	Ongoing     Cause = "ongoing"     // at its timeout, losing its records
	Completing  Cause = "completing"  // only if the markers get through
	Hanging     Cause = "hanging"     // never
	Replication Cause = "replication" // when the replicas catch up
	Unknown     Cause = "unknown"     // something needed could not be seen
)

// evidence is what one collection shows about a held partition.
type evidence struct {
	hangProven bool
	// noOpenTransaction: whatever lies above the LSO only waits to be replicated.
	noOpenTransaction bool
	watermarkStuck    bool
	// state is that of the transaction that covers the blocker, if a coordinator showed one.
	state snapshot.State
}

func (e evidence) cause() Cause {
	switch {
	case e.hangProven:
		return Hanging
	case e.noOpenTransaction, e.watermarkStuck:
		return Replication
	case e.state == snapshot.Ongoing:
		return Ongoing
	case e.state.Completing():
		return Completing
	default:
		return Unknown
	}
}
