// Package probe reads a cluster into a snapshot, and draws no conclusions. The requests
// of one collection grow with the brokers and with what has changed.
package probe

import (
	"context"
	"time"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// Options say what to read.
type Options struct {
	Servers []string
	Dial    Dialer

	WatchTopic, WatchGroup     func(name string) bool
	Groups, Replicas, Settings bool
	// AuditInterval is the cadence of what rarely changes: access and settings.
	AuditInterval time.Duration
}

// Probe reads one cluster: the one that it reaches first. It is not safe for concurrent use.
type Probe struct {
	opts      Options
	cluster   *cluster
	producers *producerReader
	inquirer  inquirer
	auditor   auditor
	groups    *groupReader
	meter     *kafka.Meter
}

// New connects to nothing yet.
func New(opts Options) *Probe {
	meter := new(kafka.Meter)
	c := newCluster(opts.Servers, func(addr, clusterID string) Conn { return opts.Dial(addr, clusterID, meter) }, opts.WatchTopic)
	producers := &producerReader{cluster: c, tables: tables{}}
	return &Probe{
		opts: opts, meter: meter, cluster: c, producers: producers,
		inquirer: inquirer{cluster: c, producers: producers},
		auditor:  auditor{cluster: c, producers: producers, settings: settingsReader{cluster: c}, standing: map[snapshot.Collector][]snapshot.Problem{}},
		groups:   newGroupReader(c, opts),
	}
}

// Close drops the connections.
func (p *Probe) Close() {
	p.groups.commits.stop()
	p.cluster.close()
}

// step is one part of a collection. It fills in its part of the snapshot, and returns what it could not read.
type step struct {
	collector snapshot.Collector
	read      func(context.Context, *snapshot.Snapshot, snapshot.Focus) error
	// An optional step gets half of the time that is left, so that it cannot harm the others.
	optional bool
}

// steps follow the metadata, in turn. Within a step, brokers are asked in parallel.
func (p *Probe) steps() []step {
	c := p.cluster
	var doubts holdDoubts
	return []step{
		// Commits first, so that one above the LSO cannot be an effect of the order.
		{snapshot.CollectGroups, p.groups.read, true},
		{snapshot.CollectOffsets, c.readOffsets, false},
		{snapshot.CollectTransactions, c.readTransactions, false},
		{snapshot.CollectOffsets, c.readNewTopics, false},
		{snapshot.CollectOffsets, c.findStuckWatermarks, false},
		{snapshot.CollectOffsets, func(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
			doubts = c.findDoubts(snap, focus)
			return c.recheckGaps(ctx, snap, doubts)
		}, false},
		{snapshot.CollectProducers, func(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) error {
			return p.producers.readBlockers(ctx, snap, focus, doubts)
		}, false},
		{snapshot.CollectOffsets, func(ctx context.Context, snap *snapshot.Snapshot, _ snapshot.Focus) error {
			return c.detectLSOMovedByRetention(ctx, snap, doubts)
		}, false},
		{snapshot.CollectHangProof, p.inquirer.inquire, false},
		{snapshot.CollectReplicas, c.readFollowers, true},
		{snapshot.CollectOffsets, c.explainNoTopics, true},
	}
}

// Collect reads what it can before ctx's deadline, which it must have, and gives the rest as problems.
// The snapshot is valid until the next call.
func (p *Probe) Collect(ctx context.Context, focus snapshot.Focus) *snapshot.Snapshot {
	snap := &snapshot.Snapshot{Time: time.Now(), Durations: p.enabledCollectors()}
	p.cluster.budget.reset(ctx)
	problems := step{snapshot.CollectMetadata, p.cluster.connect, false}.run(ctx, snap, focus)
	if snap.Layout = p.cluster.metadata.layout; snap.Layout != nil {
		for _, s := range p.steps() {
			problems = append(problems, s.run(ctx, snap, focus)...)
		}
		problems = append(problems, p.auditor.audit(ctx, snap, focus, p.opts.AuditInterval)...)
		// Last, because it can wait on replication.
		problems = append(problems, step{snapshot.CollectGroups, p.groups.readLast, true}.run(ctx, snap, focus)...)
		p.cluster.last.offsets, p.cluster.spare.offsets = snap.Offsets, p.cluster.last.offsets
	}
	snap.Traffic = p.meter.Totals()
	snap.ClusterID, snap.OffsetsPartitions = p.cluster.id, len(p.cluster.metadata.offsetsLog)
	for _, b := range p.cluster.members {
		snap.Brokers = append(snap.Brokers, snapshot.Broker{ID: b.id, Addr: b.addr, Up: b.down == nil})
	}
	snap.Problems = distinct(append(problems, problemsOf(snapshot.CollectMetadata, whyDown(p.cluster.members))...))
	return snap
}

func (p *Probe) enabledCollectors() map[snapshot.Collector]time.Duration {
	durations := map[snapshot.Collector]time.Duration{}
	for collector, enabled := range map[snapshot.Collector]bool{
		snapshot.CollectMetadata: true, snapshot.CollectOffsets: true, snapshot.CollectProducers: true,
		snapshot.CollectTransactions: true, snapshot.CollectHangProof: true,
		snapshot.CollectGroups: p.opts.Groups, snapshot.CollectReplicas: p.opts.Replicas, snapshot.CollectSettings: p.opts.Settings,
	} {
		if enabled {
			durations[collector] = 0
		}
	}
	return durations
}

// run attributes the time and the errors of a step to its collector. It skips a collector that is turned off.
func (s step) run(ctx context.Context, snap *snapshot.Snapshot, focus snapshot.Focus) []snapshot.Problem {
	if !snap.Enabled(s.collector) {
		return nil
	}
	if s.optional {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, remaining(ctx)/2)
		defer cancel()
	}
	start := time.Now()
	err := s.read(ctx, snap, focus)
	snap.Durations[s.collector] += time.Since(start)
	return problemsOf(s.collector, err)
}
