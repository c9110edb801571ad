package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// errBrokerDown stands for a failure that the metadata collector reports, with its cause.
var errBrokerDown = errors.New(snapshot.BrokerDown)

// brokerError says which broker an error came from.
type brokerError struct {
	error
	broker int32
}

func (e brokerError) Unwrap() error { return e.error }

func (b *broker) blame(err error) error {
	if err == nil {
		return nil
	}
	return brokerError{err, b.id}
}

// errorSet gathers the errors in a reply, which can repeat one for every partition.
type errorSet []error

func (s *errorSet) add(err error) {
	if !slices.Contains(*s, err) {
		*s = append(*s, err)
	}
}

// ok reports whether code means success, and adds its error if not.
func (s *errorSet) ok(code int16) bool {
	if code != 0 {
		s.add(kerr.ErrorForCode(code))
	}
	return code == 0
}

func (s errorSet) join() error { return errors.Join(s...) }

// problemsOf words each of the errors that err joins as a problem of a collector.
func problemsOf(collector snapshot.Collector, err error) (problems []snapshot.Problem) {
	var walk func(err error, broker int32)
	walk = func(err error, broker int32) {
		switch err := err.(type) { //nolint:errorlint // This is the unwrapping.
		case nil:
		case brokerError:
			walk(err.error, err.broker)
		case interface{ Unwrap() []error }:
			for _, part := range err.Unwrap() {
				walk(part, broker)
			}
		default:
			problems = append(problems, problem(collector, broker, err))
		}
	}
	walk(err, snapshot.NoBroker)
	return problems
}

func problem(collector snapshot.Collector, broker int32, err error) snapshot.Problem {
	p := snapshot.Problem{Collector: collector, Broker: broker, Reason: snapshot.Failed, Detail: err.Error()}
	var refusal *kerr.Error
	switch {
	case errors.Is(err, errBrokerDown):
		p.Broker = snapshot.NoBroker
	case errors.Is(err, kafka.ErrUnsupported):
		p.Reason = snapshot.Unsupported
		if since, ok := firstRelease[collector]; ok {
			p.Detail += ": it needs Kafka " + since + " or later"
		}
	case collector == snapshot.CollectHangProof && errors.Is(err, kerr.TopicAuthorizationFailed):
		// The proof's other topics are those whose producers have just been read.
		p.Reason, p.Broker, p.Detail = snapshot.Denied, snapshot.NoBroker, snapshot.StateLogHidden
	case errors.As(err, &refusal) && missingACL(collector, refusal) != "":
		p.Reason, p.Broker = snapshot.Denied, snapshot.NoBroker // ACLs are the cluster's.
		p.Detail = fmt.Sprintf("%s: grant %s", refusal.Message, missingACL(collector, refusal))
	}
	return p
}

func distinct(problems []snapshot.Problem) []snapshot.Problem {
	slices.SortFunc(problems, func(a, b snapshot.Problem) int {
		return cmp.Or(cmp.Compare(a.Collector, b.Collector), cmp.Compare(a.Broker, b.Broker), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(problems)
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
