package main

import (
	"net/http"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"kafka_txn_exporter/collector"
	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/engine"
)

// timeoutMargin is left for rendering and sending the page.
const timeoutMargin = 500 * time.Millisecond

func metricsHandler(cluster *engine.Engine, timeout time.Duration) http.Handler {
	own := []prometheus.Collector{
		versioncollector.NewCollector(config.Program), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	}
	page := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		report, err := cluster.Report(r.Context(), scrapeOf(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds")))
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		registry := prometheus.NewRegistry()
		registry.MustRegister(append(collector.All(report), own...)...)
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true, ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
	})
	// gzhttp compresses several times faster than the gzip that promhttp would use.
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // It fails only on an invalid level.
	// This buffers the page, so that a scraper that does not read holds only its bytes.
	return http.TimeoutHandler(compress(page), timeout+clientPatience, "")
}

// scrapeOf reads the header in which Prometheus says how long it will wait.
func scrapeOf(header string) engine.Scrape {
	seconds, _ := strconv.ParseFloat(header, 64)
	if !(seconds > 0) {
		return engine.Scrape{}
	}
	patience := time.Duration(min(max(seconds, 0.001), 3600) * float64(time.Second))
	return engine.Scrape{Timeout: max(patience-timeoutMargin, patience/2), Scheduled: true}
}
