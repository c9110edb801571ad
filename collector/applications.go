package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var applicationMetrics catalog

func applicationGauge(name, help string, more ...string) metric {
	return applicationMetrics.gauge("application_"+name, help, append([]string{"application"}, more...)...)
}

var (
	heldPartitions = applicationGauge("held_partitions", "Partitions of the topic that the application holds, whatever the detail limit.", "topic")

	applicationOpen   = applicationGauge("open_transactions", "Its open transactions.")
	applicationOldest = applicationGauge("oldest_age_seconds", "Age of the oldest; 0 with none.")
	applicationRatio  = applicationGauge("timeout_ratio", "The greatest age divided by timeout; 0 with none open.")
	applicationClient = applicationGauge("client_info", "The framework that its ids show.", "client")
	sinceOwnEnd       = applicationGauge("since_own_end_seconds", "Time since it was last seen to commit, or to go on to its next transaction.")
	failureStreak     = applicationGauge("failure_streak", "Its transactions of at least 5 s that ended in a timeout, an abort or a restart since then.")
	restarts          = applicationMetrics.counter("application_restarts_total", "Times that it was seen to restart with a transaction open.", "application")
	timeouts          = applicationMetrics.counter("application_timeouts_total", "Its transactions that the broker aborted at their timeout.", "application")

	applicationUsual        = applicationGauge("usual_duration_seconds", "How long its transactions usually last at most.")
	applicationUsualPause   = applicationGauge("usual_pause_seconds", "How long they are usually silent at most.")
	applicationUsualSamples = applicationGauge("usual_transactions", "How many transactions that was learned from, parallel ones counted once.")

	recentTimeout = applicationMetrics.gauge("recent_timeout_timestamp_seconds", "Present for five minutes after the broker aborted a transaction at its timeout.", "application", "topic", "client")
)

// Applications collects what each application does and holds.
type Applications struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Applications) Describe(ch chan<- *prometheus.Desc) { applicationMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Applications) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Applications) collect(emit *emitter) {
	for _, held := range c.report.HeldPartitions {
		emit.value(heldPartitions, float64(held.Count), held.Application, held.Topic)
	}
	for _, timeout := range c.report.Timeouts {
		emit.value(recentTimeout, float64(timeout.At.Unix()), timeout.Application, timeout.Topic, string(timeout.Client))
	}
	for _, app := range c.report.Applications {
		if app.Usual.Exists() {
			emit.duration(applicationUsual, app.Usual.Duration, app.Name)
			emit.duration(applicationUsualPause, app.Usual.Pause, app.Name)
			emit.value(applicationUsualSamples, float64(app.Usual.Transactions), app.Name)
		}
		if app.Active {
			emit.value(applicationOpen, float64(app.Open), app.Name)
			emit.duration(applicationOldest, app.Oldest, app.Name)
			emit.value(applicationRatio, ratio(app.TimeoutRatio), app.Name)
			emit.presentIf(app.Client != "", applicationClient, app.Name, string(app.Client))
			emit.durationIfKnown(sinceOwnEnd, app.SinceOwnEnd, app.Name)
			emit.value(failureStreak, float64(app.FailureStreak), app.Name)
			emit.value(restarts, float64(app.Restarts), app.Name)
			emit.value(timeouts, float64(app.Timeouts), app.Name)
		}
	}
}
