package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var trafficMetrics catalog

var (
	requests      = trafficMetrics.counter("requests_total", "Requests sent to the brokers.", "api")
	sentBytes     = trafficMetrics.counter("sent_bytes_total", "Bytes of those requests, before encryption.", "api")
	receivedBytes = trafficMetrics.counter("received_bytes_total", "Bytes of their replies, before encryption.", "api")
)

// Traffic collects what the exporter costs the cluster.
type Traffic struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Traffic) Describe(ch chan<- *prometheus.Desc) { trafficMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Traffic) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Traffic) collect(emit *emitter) {
	for _, traffic := range c.report.Coverage.Traffic {
		emit.value(requests, float64(traffic.Requests), traffic.API)
		emit.value(sentBytes, float64(traffic.SentBytes), traffic.API)
		emit.value(receivedBytes, float64(traffic.ReceivedBytes), traffic.API)
	}
}
