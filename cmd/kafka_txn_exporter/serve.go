package main

import (
	"context"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-kit/log/level"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"kafka_txn_exporter/internal/config"
)

// clientPatience is how long a client gets to send its request, and again to read the page.
const clientPatience = 10 * time.Second

func serve(ctx context.Context, cfg *config.Config) error {
	logger := cfg.Log.Kit
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	clusters, own := &fleet{}, processCollectors()
	if cfg.File == "" {
		clusters.own = own
	}
	loader := newLoader(cfg, clusters)
	if _, err := loader.load(); err != nil {
		return err
	}
	go loader.reloadOn(ctx, hangups)
	handler := routes(cfg, clusters, append(own, loader.succeeded, loader.lastSuccess))

	_ = level.Info(logger).Log("msg", "Starting", "version", version.Version, "revision", version.GetRevision(), "go", version.GoVersion)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: clientPatience, WriteTimeout: clientPatience}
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
	draining, cancel := context.WithTimeout(context.Background(), clusters.longestTimeout()+timeoutMargin)
	defer cancel()
	return server.Shutdown(draining)
}
