package collector

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var limitMetrics catalog

var (
	droppedSeries = limitMetrics.gauge("dropped_series", "Series left out because of the detail limit.")
	topicUsual    = limitMetrics.gauge("topic_usual_gap_duration_seconds", "The longest usual hold among this topic's partitions that the detail limit left out.", "topic")
)

// Limit sums up what the detail limit leaves out.
type Limit struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Limit) Describe(ch chan<- *prometheus.Desc) { limitMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Limit) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Limit) collect(emit *emitter) {
	dropped := c.report.Coverage.Unreadable - len(c.report.Coverage.UnreadableNamed)
	leftOut := &emitter{}
	// After a restart, the rules need a usual duration for partitions that Prometheus never saw.
	longestUsual := map[string]time.Duration{}
	leaveOut := func(hold *diagnosis.Hold, times int) {
		one := emitter{}
		if hold.Detail == diagnosis.OverLimit {
			traceHold(&one, hold)
		}
		if detailHold(&one, hold); hold.Usual.Exists() {
			longestUsual[hold.Topic] = max(longestUsual[hold.Topic], hold.Usual.Duration)
		}
		dropped += times * one.count
	}
	for _, hold := range c.report.Holds {
		if dropped += max(len(hold.WaitingGroups)-maxWaitingGroups, 0); hold.Detail != diagnosis.Detailed {
			leaveOut(hold, 1)
		}
	}
	for _, routine := range c.report.RoutineHolds {
		leaveOut(routine.Like, routine.Count)
	}
	for _, txn := range c.report.Transactions {
		if txn.Detail == diagnosis.OverLimit {
			traceTransaction(leftOut, txn)
		}
		if txn.Detail == diagnosis.OverLimit || txn.Detail == diagnosis.Traced {
			detailTransaction(leftOut, txn)
		}
	}
	emit.value(droppedSeries, float64(dropped+leftOut.count))
	for topic, usual := range longestUsual {
		emit.duration(topicUsual, usual, topic)
	}
}
