package main

import (
	"context"
	"os"

	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/config"
)

// loader keeps a fleet in step with its configuration.
type loader struct {
	cfg                    *config.Config
	fleet                  *fleet
	succeeded, lastSuccess prometheus.Gauge
}

func newLoader(cfg *config.Config, clusters *fleet) *loader {
	gauge := func(name, help string) prometheus.Gauge {
		return prometheus.NewGauge(prometheus.GaugeOpts{Namespace: config.Program, Name: name, Help: help})
	}
	return &loader{
		cfg: cfg, fleet: clusters,
		succeeded:   gauge("config_last_reload_successful", "1 if the clusters file was accepted when it was last read."),
		lastSuccess: gauge("config_last_reload_success_timestamp_seconds", "When the clusters file in use was read."),
	}
}

// load changes nothing unless every cluster can be loaded.
func (l *loader) load() (kept int, err error) {
	clusters, err := l.cfg.Clusters()
	if err != nil {
		l.succeeded.Set(0)
		return 0, err
	}
	kept = l.fleet.replace(clusters)
	l.succeeded.Set(1)
	l.lastSuccess.SetToCurrentTime()
	return kept, nil
}

func (l *loader) reloadOn(ctx context.Context, signals <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		}
		if kept, err := l.load(); err != nil {
			_ = level.Error(l.cfg.Log.Kit).Log("msg", "Reload refused: the former settings stay in use", "err", err)
		} else {
			_ = level.Info(l.cfg.Log.Kit).Log("msg", "Reloaded", "clusters", len(l.fleet.all()), "unchanged", kept)
		}
	}
}
