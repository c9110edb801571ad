package engine

import (
	"context"
	"sync"
	"time"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/probe"
	"kafka_txn_exporter/internal/snapshot"
)

// followAfter is how long the known cluster must be silent before the servers are followed to another.
const followAfter = 5 * time.Minute

// watcher is all that is known of one cluster. It is not safe for concurrent use.
type watcher struct {
	opts      Options
	probe     *probe.Probe
	diagnoser *diagnosis.Diagnoser
	focus     func() snapshot.Focus // of the next collection
	log       eventLog

	silentSince time.Time // zero while some broker answers
}

func newWatcher(opts Options, logger log.Logger) *watcher {
	diagnoser := diagnosis.New(opts.Diagnosis)
	return &watcher{opts: opts, probe: probe.New(opts.Probe), diagnoser: diagnoser, focus: diagnoser.Focus, log: newEventLog(logger)}
}

// collect takes a cluster from requests to a report, within the time given.
func (w *watcher) collect(within, interval time.Duration) *diagnosis.Report {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	snap := w.probe.Collect(ctx, w.focus())
	if w.replaced(snap) {
		_ = level.Warn(w.log.logger).Log("msg", "Following the configured servers to another cluster, and forgetting the former", "former_cluster_id", snap.ClusterID)
		w.probe.Close()
		*w = *newWatcher(w.opts, w.log.logger)
		snap = w.probe.Collect(ctx, w.focus())
	}
	report := w.diagnoser.Diagnose(snap, interval)
	w.log.write(report, snap.Time)
	w.focus = sync.OnceValue(w.diagnoser.Focus)
	go w.focus() // No scraper need wait for it.
	return report
}

// replaced reports whether the cluster has gone for good, and another has taken all of its configured addresses.
func (w *watcher) replaced(snap *snapshot.Snapshot) bool {
	if snap.Up() {
		w.silentSince = time.Time{}
		return false
	}
	if w.silentSince.IsZero() {
		w.silentSince = snap.Time
	}
	return snap.ServersMoved && snap.Time.Sub(w.silentSince) >= followAfter
}
