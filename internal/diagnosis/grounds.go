package diagnosis

import "kafka_txn_exporter/internal/snapshot"

// Ground is a way to prove a hang. It is a label value.
type Ground string

// The grounds of proof.go.
const (
	Disowned     Ground = "disowned"
	UnknownToAll Ground = "unknown_to_all"
)

// GroundStatus says whether a ground can be used on this cluster.
type GroundStatus struct {
	Ground Ground
	Open   bool
	Limit  string // what keeps an open ground from proving every hang of its kind, or what closes one
}

// grounds also returns the problem that an operator should hear of. An authorizer alone is none.
func grounds(snap *snapshot.Snapshot) ([]GroundStatus, []snapshot.Problem) {
	problem := func(reason snapshot.Reason, detail string) []snapshot.Problem {
		return []snapshot.Problem{{Collector: snapshot.CollectHangProof, Broker: snapshot.NoBroker, Reason: reason, Detail: detail}}
	}
	closed := func(reason snapshot.Reason, detail string) ([]GroundStatus, []snapshot.Problem) {
		return []GroundStatus{{Disowned, false, detail}, {UnknownToAll, false, detail}}, problem(reason, detail)
	}
	switch access := snap.Access; {
	case access.OldKafka:
		return closed(snapshot.Unsupported, "the coordinators cannot be asked: it needs Kafka 3.0 or later")
	case access.ProducersHidden:
		return closed(snapshot.Denied, "producers are hidden: grant Read on topics")
	case access.StateLogHidden && len(snap.Coordinators.StateLog) == 0:
		return closed(snapshot.Denied, snapshot.StateLogHidden)
	case len(snap.Coordinators.StateLog) == 0:
		return closed(snapshot.Unsupported, "there is no "+snapshot.StateTopic+", which Kafka creates for the first transactional id")
	case access.NoAuthorizer:
		return []GroundStatus{{Disowned, true, ""}, {UnknownToAll, true, ""}}, nil
	}
	statuses := []GroundStatus{
		{Disowned, true, "only for the ids that the exporter may describe"},
		{UnknownToAll, false, "the brokers do not say that they have no authorizer, and one can hide an id"},
	}
	if snap.Access.IDsHidden {
		return statuses, problem(snapshot.Denied, "a hang of a hidden id cannot be proven: grant Describe on all transactional ids")
	}
	return statuses, nil
}
