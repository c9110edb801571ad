package collector

import (
	dto "github.com/prometheus/client_model/go"

	"kafka_txn_exporter/internal/diagnosis"
)

var (
	lateHoldsEnded   = counter("late_holds_ended_total", "Late holds that have ended, by how.", "topic", "outcome")
	lateHoldDuration = newMetric(dto.MetricType_HISTOGRAM, "late_hold_duration_seconds", "How long the late holds that ended had lasted.", []string{"topic"})
)

func renderHistory(p *page, report *diagnosis.Report) {
	for _, late := range report.LateHolds {
		for _, outcome := range diagnosis.Outcomes {
			p.add(lateHoldsEnded, float64(late.Outcomes[outcome]), late.Topic, string(outcome))
		}
		histogram := &dto.Histogram{SampleCount: new(late.Count), SampleSum: new(late.Sum.Seconds())}
		for i, bound := range diagnosis.LateBuckets {
			histogram.Bucket = append(histogram.Bucket, &dto.Bucket{UpperBound: new(bound.Seconds()), CumulativeCount: new(late.Buckets[i])})
		}
		p.series(lateHoldDuration, []string{late.Topic}).Histogram = histogram
	}
}
