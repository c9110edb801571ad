package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// round is one collection in progress. Its steps run in turn; within a step, brokers are asked in parallel.
type round struct {
	*Probe
	ctx   context.Context
	focus snapshot.Focus
	snap  *snapshot.Snapshot

	collector snapshot.Collector // of the running step
	aside     bool               // the running step is not part of the main job
	groupHome map[string]*broker

	mu       sync.Mutex // guards problems and snap while brokers are asked
	problems problemSet
}

func newRound(ctx context.Context, p *Probe, focus snapshot.Focus) *round {
	r := &round{Probe: p, ctx: ctx, focus: focus, problems: problemSet{}}
	r.snap = &snapshot.Snapshot{Time: time.Now(), Durations: map[snapshot.Collector]time.Duration{}}
	for collector, enabled := range map[snapshot.Collector]bool{
		snapshot.CollectMetadata: true, snapshot.CollectOffsets: true, snapshot.CollectProducers: true,
		snapshot.CollectTransactions: true, snapshot.CollectHangProof: true,
		snapshot.CollectGroups: p.Groups, snapshot.CollectReplicas: p.Replicas, snapshot.CollectSettings: p.Settings,
	} {
		if enabled {
			r.snap.Durations[collector] = 0
		}
	}
	return r
}

func (r *round) finish() *snapshot.Snapshot {
	for _, b := range r.members() {
		r.snap.Brokers = append(r.snap.Brokers, snapshot.Broker{ID: b.id, Addr: b.Addr, Up: b.down == nil})
	}
	r.snap.ClusterID, r.snap.OffsetsPartitions = r.metadata.clusterID, len(r.metadata.offsetsLog)
	r.snap.Problems = slices.Collect(maps.Keys(r.problems))
	return r.snap
}

// step runs read on a collector's account.
func (r *round) step(collector snapshot.Collector, read func()) {
	outer, start := r.collector, time.Now()
	r.collector = collector
	read()
	r.collector = outer
	took := time.Since(start)
	r.snap.Durations[collector] += took
	if outer != "" {
		r.snap.Durations[outer] -= took
	}
}

// sideStep is a step that must not harm the main job: it gets half of the
// time left, and its timeouts do not count against a broker.
func (r *round) sideStep(enabled bool, collector snapshot.Collector, read func()) {
	if !enabled {
		return
	}
	whole := r.ctx
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(whole, r.remaining()/2)
	defer cancel()
	r.aside = true
	r.step(collector, read)
	r.ctx, r.aside = whole, false
}

func (r *round) remaining() time.Duration {
	deadline, _ := r.ctx.Deadline()
	return time.Until(deadline)
}

// errBrokerDown stands for a failure that was already noted, with its cause.
var errBrokerDown = errors.New(snapshot.BrokerDown)

// ask sends a request and notes any failure. It waits for half of the time left,
// so that a slow broker never takes the later steps away from the others.
func ask[Response kmsg.Response](r *round, b *broker, req kmsg.Request) (resp Response, ok bool) {
	if b.down != nil {
		r.note(b, errBrokerDown)
		return resp, false
	}
	ctx, cancel := context.WithTimeout(r.ctx, r.remaining()/2)
	defer cancel()
	reply, err := b.Request(ctx, req)
	if err != nil {
		r.note(b, err)
		// The cost of these two grows with what a broker stores, so they can fail on a healthy one.
		heavy := req.Key() == int16(kmsg.ListTransactions) || req.Key() == int16(kmsg.DescribeProducers)
		if !r.aside && !heavy && !errors.Is(err, kafka.ErrUnsupported) {
			b.down = err
		}
		return resp, false
	}
	return reply.(Response), true
}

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

func (r *round) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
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
