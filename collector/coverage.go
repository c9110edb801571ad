package collector

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

var coverageMetrics catalog

var (
	up                   = coverageMetrics.gauge("up", "Whether some broker answered.")
	brokerUp             = coverageMetrics.gauge("broker_up", "Whether this broker answered.", "broker")
	brokerInfo           = coverageMetrics.gauge("broker_info", "The address that this broker advertises.", "broker", "address")
	scopeInfo            = coverageMetrics.gauge("scope_info", "The Kafka cluster id and the filters. Replicas share a scope.", "scope")
	scrapeInterval       = coverageMetrics.gauge("scrape_interval_seconds", "The usual time between Prometheus' scrapes, as measured.")
	collectorSuccess     = coverageMetrics.gauge("collector_success", "Whether this collector saw all that it needs.", "collector")
	collectorDuration    = coverageMetrics.gauge("collector_duration_seconds", "Time that this collector took.", "collector")
	collectorUnavailable = coverageMetrics.gauge("collector_unavailable", "Present while this collector lacks an ACL or a newer Kafka.", "collector", "reason")
	watchedPartitions    = coverageMetrics.gauge("watched_partitions", "Partitions that pass the topic filters.")
	unreadablePartitions = coverageMetrics.gauge("unreadable_partitions", "Watched partitions whose offsets could not be read.")
	partitionUnreadable  = coverageMetrics.gauge("partition_unreadable", "Present while this partition's offsets cannot be read.", "topic", "partition")
	watching             = coverageMetrics.gauge("watching_seconds", "Time since this process first reached the cluster.")
	startInfo            = coverageMetrics.gauge("start_info", "When that was, as Unix time. The rules keep what each run has learned apart by it.", "started")
	partitionUndecided   = coverageMetrics.gauge("partition_undecided", "Present while an unreadable partition was held when last read, or has never been read.", "topic", "partition")
	coordinatorUndecided = coverageMetrics.gauge("coordinator_undecided", "Present while this partition of the state log has never been listed, or one of its transactions cannot be seen.", "state_partition")
	hangProofAvailable   = coverageMetrics.gauge("hang_proof_available", "Whether a hang can be proven on this ground on this cluster.", "ground")
)

// Coverage collects what could and could not be seen.
type Coverage struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Coverage) Describe(ch chan<- *prometheus.Desc) { coverageMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Coverage) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Coverage) collect(emit *emitter) {
	coverage := &c.report.Coverage
	emit.value(up, flag(coverage.Up))
	emit.value(scopeInfo, 1, coverage.Scope)
	emit.duration(scrapeInterval, c.report.Interval)
	for _, broker := range coverage.Brokers {
		emit.value(brokerUp, flag(broker.Up), number(broker.ID))
		emit.value(brokerInfo, 1, number(broker.ID), broker.Addr)
	}

	for collector, took := range coverage.Durations {
		has := func(reasons ...snapshot.Reason) bool {
			return slices.ContainsFunc(coverage.Problems, func(p snapshot.Problem) bool {
				return p.Collector == collector && slices.Contains(reasons, p.Reason)
			})
		}
		emit.value(collectorSuccess, flag(coverage.Up && !has(snapshot.Failed, snapshot.Denied, snapshot.Unsupported)), string(collector))
		emit.value(collectorDuration, took.Seconds(), string(collector))
		for _, lasting := range []snapshot.Reason{snapshot.Denied, snapshot.Unsupported} {
			emit.presentIf(has(lasting), collectorUnavailable, string(collector), string(lasting))
		}
	}
	for _, status := range coverage.Grounds {
		emit.value(hangProofAvailable, flag(status.Open), string(status.Ground))
	}

	emit.value(watchedPartitions, float64(coverage.Partitions))
	if coverage.Reached {
		emit.value(unreadablePartitions, float64(coverage.Unreadable))
		emit.duration(watching, c.report.Watching)
		emit.value(startInfo, 1, number(c.report.Started.Unix()))
	}
	for _, p := range coverage.UnreadableNamed {
		emit.value(partitionUnreadable, 1, p.Topic, number(p.Number))
	}
	for _, p := range c.report.Undecided.Partitions {
		emit.value(partitionUndecided, 1, p.Topic, number(p.Number))
	}
	for _, statePartition := range c.report.Undecided.Coordinators {
		emit.value(coordinatorUndecided, 1, numberIfKnown(statePartition))
	}
}
