package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var historyMetrics catalog

var (
	lateHoldsEnded   = historyMetrics.counter("late_holds_ended_total", "Late holds that have ended, by how.", "topic", "outcome")
	lateHoldDuration = historyMetrics.desc("late_hold_duration_seconds", "How long the late holds that ended had lasted.", "topic")
)

// History collects the counts of late holds that have ended.
type History struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (History) Describe(ch chan<- *prometheus.Desc) { historyMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c History) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c History) collect(emit *emitter) {
	for _, late := range c.report.LateHolds {
		for _, outcome := range diagnosis.Outcomes {
			emit.value(lateHoldsEnded, float64(late.Outcomes[outcome]), late.Topic, string(outcome))
		}
		buckets := make(map[float64]uint64, len(diagnosis.LateBuckets))
		for i, bound := range diagnosis.LateBuckets {
			buckets[bound.Seconds()] = late.Buckets[i]
		}
		emit.other(prometheus.MustNewConstHistogram(lateHoldDuration, late.Count, late.Sum.Seconds(), buckets, labelText(late.Topic)))
	}
}
