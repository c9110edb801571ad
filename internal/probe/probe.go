// Package probe reads a cluster into a snapshot. The requests of one collection
// grow with the brokers, not with partitions, groups or transactions.
package probe

import (
	"context"
	"time"

	"kafka_txn_exporter/internal/kafka"
	"kafka_txn_exporter/internal/snapshot"
)

// Options say what to read.
type Options struct {
	Servers  []string
	Security kafka.Security

	WatchTopic, WatchGroup     func(name string) bool
	Groups, Replicas, Settings bool
	// AuditInterval is the cadence of what rarely changes: access and settings.
	AuditInterval time.Duration
}

// Probe keeps what carries over between collections. It is not safe for concurrent use.
type Probe struct {
	Options
	seeds   []*broker
	brokers map[int32]*broker

	metadata  metadataCache
	listing   listingPace
	audit     audit
	stability stabilityPace
	owners    map[int64]string // transactional ids of orphaned transactions, by producer id
}

// New connects to nothing yet.
func New(opts Options) *Probe {
	p := &Probe{Options: opts, brokers: map[int32]*broker{}, audit: audit{unreadTopics: map[string]bool{}}}
	for _, addr := range opts.Servers {
		p.seeds = append(p.seeds, &broker{Broker: kafka.NewBroker(addr, opts.Security), id: snapshot.NoBroker})
	}
	return p
}

// Collect reads what it can before ctx's deadline, which it must have, and notes the rest as problems.
func (p *Probe) Collect(ctx context.Context, focus snapshot.Focus) *snapshot.Snapshot {
	r := newRound(ctx, p, focus)
	r.step(snapshot.CollectMetadata, r.findCluster)
	if r.snap.Layout = p.metadata.layout; r.snap.Layout == nil {
		return r.finish()
	}

	// Commits first, so that one above the LSO cannot be an effect of the order.
	r.sideStep(p.Groups, snapshot.CollectGroups, r.readGroups)
	r.step(snapshot.CollectOffsets, r.readOffsets)
	r.step(snapshot.CollectProducers, r.readProducers)
	r.step(snapshot.CollectTransactions, r.readTransactions)
	r.step(snapshot.CollectHangProof, r.examineSuspects)
	r.step(snapshot.CollectOffsets, r.findStuckWatermarks)
	r.step(snapshot.CollectOffsets, r.recheckUnnamed)
	r.step(snapshot.CollectOffsets, r.findEatenHolds)

	r.sideStep(p.Replicas, snapshot.CollectReplicas, r.readFollowers)
	r.runAudit()
	r.sideStep(p.Groups, snapshot.CollectProducers, r.resolveDoubts)
	r.sideStep(p.Groups, snapshot.CollectGroups, r.checkStability)
	return r.finish()
}
