package collector

import (
	"math"

	"kafka_txn_exporter/internal/diagnosis"
)

var (
	produced      = counter("topic_produced_offsets_total", "Offsets added to the topic, markers included. Absent while a partition is unreadable.", "topic")
	skew          = gauge("topic_partition_skew_ratio", "Growth of the busiest partition against the mean, over the last whole minute.", "topic")
	unsafeSetting = gauge("unsafe_setting_info", "A setting that endangers transactions.", "setting", "topic")
)

func renderTopics(p *page, report *diagnosis.Report) {
	for _, topic := range report.Topics {
		p.add(produced, float64(topic.Produced), topic.Name)
		if topic.Skew.Known {
			p.add(skew, math.Round(topic.Skew.Value*100)/100, topic.Name)
		}
	}
	for _, unsafe := range report.Unsafe {
		p.add(unsafeSetting, 1, unsafe.Setting, unsafe.Topic)
	}
}
