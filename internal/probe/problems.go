package probe

import (
	"errors"
	"fmt"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// accept reports whether code means success, and notes it if not.
func (r *round) accept(b *broker, code int16) bool {
	if code != 0 {
		r.note(b, kerr.ErrorForCode(code))
	}
	return code == 0
}

// errDenied marks a lack of access that Kafka has no error code for.
var errDenied = errors.New("hidden by ACLs")

// note records that the running collector could not see something. b is nil if no one broker is at fault.
func (r *round) note(b *broker, err error) {
	if errors.Is(err, errBrokerDown) {
		b = nil
	}
	problem := snapshot.Problem{Collector: r.collector, Broker: snapshot.NoBroker, Reason: snapshot.Failed, Detail: err.Error()}
	if b != nil {
		problem.Broker = b.id
	}
	var refusal *kerr.Error
	switch {
	case errors.Is(err, kafka.ErrUnsupported):
		problem.Reason = snapshot.Unsupported
		if since, ok := firstRelease[r.collector]; ok {
			problem.Detail += ": it needs Kafka " + since + " or later"
		}
	case errors.Is(err, errDenied):
		problem.Reason = snapshot.Denied
	case errors.As(err, &refusal) && missingACL(r.collector, refusal) != "":
		problem.Reason = snapshot.Denied
		problem.Detail = fmt.Sprintf("%s: grant %s", refusal.Message, missingACL(r.collector, refusal))
	}
	r.locked(func() { r.problems[problem] = struct{}{} })
}

type problemSet map[snapshot.Problem]struct{}

func (r *round) problemsOf(collector snapshot.Collector) problemSet {
	own := maps.Clone(r.problems)
	maps.DeleteFunc(own, func(p snapshot.Problem, _ struct{}) bool { return p.Collector != collector })
	return own
}

var firstRelease = map[snapshot.Collector]string{
	snapshot.CollectProducers: "2.8", snapshot.CollectTransactions: "3.0", snapshot.CollectHangProof: "3.0",
}

func missingACL(collector snapshot.Collector, refusal *kerr.Error) string {
	operation := "Describe"
	if collector == snapshot.CollectSettings {
		operation = "DescribeConfigs"
	}
	switch refusal {
	case kerr.TopicAuthorizationFailed:
		if collector == snapshot.CollectProducers {
			operation = "Read"
		}
		return operation + " on topics"
	case kerr.ClusterAuthorizationFailed:
		return operation + " on the cluster"
	case kerr.GroupAuthorizationFailed:
		return "Describe on groups"
	case kerr.TransactionalIDAuthorizationFailed:
		return "Describe on all transactional ids"
	}
	return ""
}
