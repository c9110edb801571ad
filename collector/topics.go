package collector

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var topicMetrics catalog

var (
	produced      = topicMetrics.counter("topic_produced_offsets_total", "Offsets added to the topic, markers included. Absent while a partition is unreadable.", "topic")
	skew          = topicMetrics.gauge("topic_partition_skew_ratio", "Growth of the busiest partition against the mean, over the last whole minute.", "topic")
	unsafeSetting = topicMetrics.gauge("unsafe_setting_info", "A setting that endangers transactions.", "setting", "topic", "application")
)

// Topics collects throughput, skew and unsafe settings.
type Topics struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Topics) Describe(ch chan<- *prometheus.Desc) { topicMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Topics) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Topics) collect(emit *emitter) {
	for _, topic := range c.report.Topics {
		emit.value(produced, float64(topic.Produced), topic.Name)
		if topic.Skew.Known {
			emit.value(skew, math.Round(topic.Skew.Value*100)/100, topic.Name)
		}
	}
	for _, unsafe := range c.report.Unsafe {
		emit.value(unsafeSetting, 1, unsafe.Setting, unsafe.Topic, unsafe.Application)
	}
}
