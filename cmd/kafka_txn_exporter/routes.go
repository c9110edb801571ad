package main

import (
	"fmt"
	"html"
	"net/http"
	"net/url"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"kafka_txn_exporter/internal/config"
)

// routes serves the one cluster of the flags at the metrics path. With a clusters file, that path has only the process' own metrics.
func routes(cfg *config.Config, clusters *fleet, own []prometheus.Collector) http.Handler {
	mux := http.NewServeMux()
	for _, path := range config.HealthPaths {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	}
	const root = "/{$}"
	metricsPath := cfg.MetricsPath
	if metricsPath == "/" {
		metricsPath = root
	} else {
		mux.Handle(root, landingPage(cfg.MetricsPath, clusters))
	}
	if cfg.File == "" {
		mux.HandleFunc(metricsPath, func(w http.ResponseWriter, r *http.Request) { clusters.serve(w, r, "") })
		return mux
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(own...)
	mux.Handle(metricsPath, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc(config.ProbePath, clusters.probe)
	return mux
}

// landingPage is made for each request, because a reload changes its links.
func landingPage(metricsPath string, clusters *fleet) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		links := []web.LandingLinks{{Address: metricsPath, Text: "Metrics"}}
		for _, m := range clusters.all() {
			if m.Name != "" { // The toolkit escapes nothing.
				links = append(links, web.LandingLinks{Address: config.ProbePath + "?target=" + url.QueryEscape(m.Name), Text: "Cluster " + html.EscapeString(m.Name)})
			}
		}
		page, err := web.NewLandingPage(web.LandingConfig{
			Name: config.Program, Description: "Finds stuck Kafka transactions.", Version: version.Info(), Profiling: "false", Links: links,
		})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		page.ServeHTTP(w, r)
	}
}
