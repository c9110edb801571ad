package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-kit/log/level"
	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"kafka_txn_exporter/collector"
	"kafka_txn_exporter/internal/diagnosis"
)

// timeoutMargin is left for rendering and sending the page.
const timeoutMargin = 500 * time.Millisecond

// healthPaths answer without Kafka: an exporter that cannot see must still be scraped.
var healthPaths = []string{"/-/healthy", "/-/ready", "/healthz"}

func serve(ctx context.Context, cluster collector.Source, cfg *config) error {
	logger := cfg.log.kit
	landing, err := web.NewLandingPage(web.LandingConfig{
		Name: program, Description: "Finds stuck Kafka transactions.", Version: version.Info(), Profiling: "false",
		Links: []web.LandingLinks{{Address: cfg.metricsPath, Text: "Metrics"}},
	})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/{$}", landing)
	mux.Handle(cfg.metricsPath, metricsHandler(collector.New(cluster, diagnosis.New(cfg.diagnosis), cfg.collector, logger), cfg.timeout))
	for _, path := range healthPaths {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	}

	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() {
		failed <- web.ListenAndServe(server, cfg.web, cfg.log.slog)
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	_ = level.Info(logger).Log("msg", "Shutting down")
	draining, cancel := context.WithTimeout(context.Background(), cfg.timeout+timeoutMargin)
	defer cancel()
	return server.Shutdown(draining)
}

func metricsHandler(kafka *collector.Collector, limit time.Duration) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(versioncollector.NewCollector(program), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A scrape that names no timeout takes the last one named, because Prometheus may join its collection.
	var timeout atomic.Int64
	timeout.Store(int64(limit))
	// gzhttp compresses several times faster than the gzip that promhttp would use.
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // It fails only on an invalid level.
	return compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if header := r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"); header != "" {
			timeout.Store(int64(scrapeTimeout(header, limit)))
		}
		gather := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			measured := kafka.Scrape(time.Duration(timeout.Load()))
			families, err := own.Gather()
			return slices.Concat(measured, families), err
		})
		promhttp.HandlerFor(gather, promhttp.HandlerOpts{DisableCompression: true, ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
	}))
}

// scrapeTimeout is the smaller of the flag and what Prometheus will wait, less a margin.
func scrapeTimeout(header string, limit time.Duration) time.Duration {
	seconds, _ := strconv.ParseFloat(header, 64)
	if seconds > 0 && seconds < (limit+timeoutMargin).Seconds() {
		patience := time.Duration(seconds * float64(time.Second))
		return min(limit, max(patience-timeoutMargin, patience/2))
	}
	return limit
}
