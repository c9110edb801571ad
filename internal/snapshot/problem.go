package snapshot

// Collector names one part of a collection. It is a label value.
type Collector string

// The first five are the main job; the others can be turned off.
const (
	CollectMetadata     Collector = "metadata"
	CollectOffsets      Collector = "offsets"
	CollectProducers    Collector = "producers"
	CollectTransactions Collector = "transactions"
	CollectHangProof    Collector = "hang_proof"
	CollectGroups       Collector = "groups"
	CollectReplicas     Collector = "replicas"
	CollectSettings     Collector = "settings"
)

// Reason is why something could not be seen. It is a label value.
type Reason string

// A failure may pass by itself. The other two need an ACL or an upgrade.
const (
	Failed      Reason = "failed"
	Denied      Reason = "denied"
	Unsupported Reason = "unsupported"
)

// NoBroker marks a Problem of the whole cluster or of a bootstrap address.
const NoBroker = -1

// BrokerDown is the Detail of a Problem that follows from another, which names the broker and the cause.
const BrokerDown = "a broker cannot be reached"

// Problem is something that a collector could not see. Detail stays the same
// while the cause does, so that a cause is logged once.
type Problem struct {
	Collector Collector
	Broker    int32
	Reason    Reason
	Detail    string
}

// Lasting reports whether only an operator can end the problem.
func (p Problem) Lasting() bool { return p.Reason != Failed }
