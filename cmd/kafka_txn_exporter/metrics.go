package main

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"kafka_txn_exporter/collector"
	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/engine"
)

// timeoutMargin is left for rendering and sending the page.
const timeoutMargin = 500 * time.Millisecond

// metricsHandler renders each report once, and keeps it compressed. promhttp would
// hold a page's whole data model for each scraper until that has read it.
type metricsHandler struct {
	cluster *engine.Engine
	own     prometheus.Gatherer

	mu       sync.Mutex
	report   *diagnosis.Report
	pages    map[expfmt.Format][]byte // of that report
	lastSize int
}

// newMetricsHandler serves a cluster's report, and after it the metrics of own.
func newMetricsHandler(cluster *engine.Engine, own ...prometheus.Collector) *metricsHandler {
	return &metricsHandler{cluster: cluster, own: registryOf(own...)}
}

func registryOf(collectors ...prometheus.Collector) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors...)
	return registry
}

// processCollectors describe the exporter itself.
func processCollectors() []prometheus.Collector {
	return []prometheus.Collector{
		versioncollector.NewCollector(config.Program), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	}
}

// spareZip is kept because a compressor takes most of a megabyte, and a sync.Pool would lose it between two scrapes.
var spareZip atomic.Pointer[gzip.Writer]

func (h *metricsHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultAcceptedFormats()...)
	own := sync.OnceValue(func() []byte {
		var encoded bytes.Buffer
		_ = encode(&encoded, h.own, format) // A buffer takes every write.
		return encoded.Bytes()
	})
	go own() // It reads /proc while the collection waits on the brokers.
	report, err := h.cluster.Report(r.Context(), scrapeOf(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds")))
	var page []byte
	if err == nil {
		page, err = h.page(report, format, own)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", string(format))
	w.Header().Set("Vary", "Accept, Accept-Encoding")
	var body io.Reader = bytes.NewReader(page)
	if acceptsGzip(r.Header.Get("Accept-Encoding")) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	} else {
		body, _ = gzip.NewReader(body) // The page is gzip.
	}
	_, _ = io.Copy(w, body) // A scraper that is gone or cut off needs no answer.
	_ = http.NewResponseController(w).Flush()
	go collectGarbage()
}

func (h *metricsHandler) page(report *diagnosis.Report, format expfmt.Format, own func() []byte) ([]byte, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.report != report {
		h.report, h.pages = report, map[expfmt.Format][]byte{}
	}
	if page := h.pages[format]; page != nil {
		return page, nil
	}
	zip := spareZip.Swap(nil)
	if zip == nil {
		zip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // It fails only on an invalid level.
	}
	defer spareZip.Store(zip)
	page := bytes.NewBuffer(make([]byte, 0, h.lastSize*9/8))
	zip.Reset(page)
	if err := errors.Join(render(zip, format, report, own), zip.Close()); err != nil {
		return nil, err
	}
	h.pages[format], h.lastSize = page.Bytes(), page.Len()
	return page.Bytes(), nil
}

func render(w io.Writer, format expfmt.Format, report *diagnosis.Report, own func() []byte) error {
	ofReport := collector.All(report)
	if format.FormatType() == expfmt.TypeTextPlain {
		rest, err := collector.WriteText(w, report)
		if err != nil {
			return err
		}
		ofReport = []prometheus.Collector{rest}
	}
	if err := encode(w, registryOf(ofReport...), format); err != nil {
		return err
	}
	_, err := w.Write(own())
	return err
}

func encode(w io.Writer, gatherer prometheus.Gatherer, format expfmt.Format) error {
	encoder := expfmt.NewEncoder(w, format.WithEscapingScheme(model.NoEscaping)) // No name needs any.
	families, _ := gatherer.Gather()                                             // It leaves out a series that is at fault, which must not cost the page.
	for _, family := range families {
		if err := encoder.Encode(family); err != nil {
			return err
		}
	}
	return nil
}

// acceptsGzip reads Accept-Encoding, in which a weight of zero is a refusal.
func acceptsGzip(header string) bool {
	for coding := range strings.SplitSeq(header, ",") {
		if name, params, _ := mime.ParseMediaType(coding); name == "gzip" {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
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
