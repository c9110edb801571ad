package probe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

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

	reserveFrom time.Time // the time after it is kept for the brokers that are not slow

	mu       sync.Mutex // guards these and snap while brokers are asked
	problems problemSet
	waited   map[*broker]time.Duration
}

func newRound(ctx context.Context, p *Probe, focus snapshot.Focus) *round {
	r := &round{Probe: p, ctx: ctx, focus: focus, problems: problemSet{}, waited: map[*broker]time.Duration{}}
	r.reserveFrom = time.Now().Add(r.remaining() * 3 / 4)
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

func (r *round) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}
