package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var applicationMetrics catalog

var heldPartitions = applicationMetrics.gauge("application_held_partitions", "Partitions of the topic that the application holds, whatever the detail limit.", "application", "topic")

// Applications collects what each application holds.
type Applications struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Applications) Describe(ch chan<- *prometheus.Desc) { applicationMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Applications) Collect(ch chan<- prometheus.Metric) {
	emit := sendTo(ch)
	for _, held := range c.report.HeldPartitions {
		emit(heldPartitions, float64(held.Count), held.Application, held.Topic)
	}
}
