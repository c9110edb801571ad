package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-kit/log/level"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/engine"
)

// clientPatience is how long a client gets to send its request, and again to read the page.
const clientPatience = 10 * time.Second

func serve(ctx context.Context, cfg *config.Config) error {
	logger := cfg.Log.Kit
	landing, err := web.NewLandingPage(web.LandingConfig{
		Name: config.Program, Description: "Finds stuck Kafka transactions.", Version: version.Info(), Profiling: "false",
		Links: []web.LandingLinks{{Address: cfg.MetricsPath, Text: "Metrics"}},
	})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/{$}", landing)
	mux.Handle(cfg.MetricsPath, newMetricsHandler(engine.New(cfg.Cluster, logger), processCollectors()...))
	for _, path := range config.HealthPaths {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	}

	_ = level.Info(logger).Log("msg", "Starting", "version", version.Version, "revision", version.GetRevision(), "go", version.GoVersion)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: clientPatience, WriteTimeout: cfg.Cluster.Timeout + clientPatience}
	failed := make(chan error, 1)
	go func() {
		failed <- web.ListenAndServe(server, cfg.Web, cfg.Log.Slog)
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	_ = level.Info(logger).Log("msg", "Shutting down")
	draining, cancel := context.WithTimeout(context.Background(), cfg.Cluster.Timeout+timeoutMargin)
	defer cancel()
	return server.Shutdown(draining)
}
