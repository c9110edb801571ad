package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var partitionMetrics catalog

// maxWaitingGroups is how many groups are named for each partition.
const maxWaitingGroups = 10

func partitionGauge(name, help string, more ...string) metric {
	return partitionMetrics.gauge("partition_"+name, help, append([]string{"topic", "partition"}, more...)...)
}

var (
	lastStableOffset  = partitionGauge("last_stable_offset", "Where read_committed consumers stop.")
	highWatermark     = partitionGauge("high_watermark", "Where replicated records end.")
	logEndOffset      = partitionGauge("log_end_offset", "Where the leader's log ends.")
	gapOffsets        = partitionGauge("gap_offsets", "Log end offset less last stable offset.")
	gapDuration       = partitionGauge("gap_duration_seconds", "How long the same blocker has held the partition.")
	usualGapDuration  = partitionGauge("usual_gap_duration_seconds", "How long the blocker's application usually holds it at most, or with none, this partition's holds.")
	usualPause        = partitionGauge("usual_pause_seconds", "How long those are usually silent at most.")
	usualTransactions = partitionGauge("usual_transactions", "How many transactions that was learned from.")

	blockerInfo       = partitionGauge("blocker_info", "What holds the partition, and why.", "cause", "application", "transactional_id", "producer_id", "start_offset")
	verifiedGap       = partitionGauge("verified_gap_duration_seconds", "The gap duration, leaving out time from unverified clocks and outages.")
	blockerTimeout    = partitionGauge("blocker_timeout_seconds", "The last known timeout of the transaction that holds the partition.")
	blockerHeld       = partitionGauge("blocker_held_seconds", "The verified gap duration, by the application that holds the partition.", "application")
	blockerDeadline   = partitionGauge("blocker_deadline_timestamp_seconds", "When the broker aborts the transaction that holds the partition.")
	blockerPause      = partitionGauge("blocker_pause_seconds", "Present while the blocker is silent: for how long.", "application")
	applicationSilent = partitionGauge("blocker_application_silent", "Present while all transactions of the blocker's application are silent.", "application")
	writesHidden      = partitionGauge("blocker_writes_hidden", "Present while the blocker's writes cannot be seen, so that it counts as silent.")
	blockerClient     = partitionGauge("blocker_client_info", "The framework that the blocker's id shows.", "client")
	probablyHanging   = partitionGauge("probably_hanging", "Present once a hold that nothing explains has outlasted transaction.max.timeout.ms.")
	expiredOffsets    = partitionGauge("expired_offsets", "Present once retention has deleted offsets that this hold withholds: how many.")
	waitingGroup      = partitionGauge("waiting_group_info", "A consumer group that waits behind this hold.", "consumergroup")

	replicationStall  = partitionGauge("replication_stall_seconds", "How long the high watermark has been stuck below the log end offset.")
	replicaLag        = partitionGauge("replica_lag_offsets", "How far this follower is behind the leader of a stalled partition.", "broker")
	replicaUnreadable = partitionGauge("replica_unreadable", "Present while this follower of a stalled partition does not say how far it is.", "broker")
)

// Partitions collects the holds that are within the detail limit.
type Partitions struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Partitions) Describe(ch chan<- *prometheus.Desc) { partitionMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Partitions) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Partitions) collect(emit *emitter) {
	for _, hold := range c.report.Holds {
		if hold.Detail != diagnosis.OverLimit {
			traceHold(emit, hold)
		}
		if hold.Detail == diagnosis.Detailed {
			detailHold(emit, hold)
		}
	}
}

// traceHold emits what tells the rules that the hold goes on.
func traceHold(emit *emitter, hold *diagnosis.Hold) {
	if hold.Offsets.Readable {
		emit.value(lastStableOffset, float64(hold.Offsets.LSO), hold.Topic, number(hold.Number))
	}
}

func detailHold(emit *emitter, hold *diagnosis.Hold) {
	topic, partition := hold.Topic, number(hold.Number)
	if o := hold.Offsets; o.Readable {
		emit.value(highWatermark, float64(o.HW), topic, partition)
		emit.value(logEndOffset, float64(o.LEO), topic, partition)
		emit.value(gapOffsets, float64(o.LEO-o.LSO), topic, partition)
	}
	emit.duration(gapDuration, hold.Duration, topic, partition)
	if hold.Usual.Exists() {
		emit.duration(usualGapDuration, hold.Usual.Duration, topic, partition)
		emit.duration(usualPause, hold.Usual.Pause, topic, partition)
		emit.value(usualTransactions, float64(hold.Usual.Transactions), topic, partition)
	}
	emit.durationIfKnown(replicationStall, hold.Stalled, topic, partition)

	if hold.Notable {
		var producerID, startOffset string
		if producer := hold.Blocker.Producer; producer.Known {
			producerID, startOffset = number(producer.Value.ID), number(producer.Value.StartOffset)
		}
		emit.duration(verifiedGap, hold.Verified, topic, partition)
		emit.durationIfKnown(blockerTimeout, hold.Blocker.Timeout, topic, partition)
		emit.value(blockerInfo, 1, topic, partition, string(hold.Cause), hold.Blocker.Application, hold.Blocker.TransactionalID, producerID, startOffset)
		emit.duration(blockerHeld, hold.Verified, topic, partition, hold.Blocker.Application)
		if hold.Deadline.Known {
			emit.value(blockerDeadline, float64(hold.Deadline.Value.Unix()), topic, partition)
		}
		emit.durationIfKnown(blockerPause, hold.Pause, topic, partition, hold.Blocker.Application)
		emit.presentIf(hold.ApplicationSilent, applicationSilent, topic, partition, hold.Blocker.Application)
		emit.presentIf(hold.WritesHidden, writesHidden, topic, partition)
		emit.presentIf(hold.Blocker.Client != "", blockerClient, topic, partition, string(hold.Blocker.Client))
		emit.presentIf(hold.ProbablyHanging, probablyHanging, topic, partition)
		if hold.Expired > 0 {
			emit.value(expiredOffsets, float64(hold.Expired), topic, partition)
		}
	}
	for _, group := range hold.WaitingGroups[:min(len(hold.WaitingGroups), maxWaitingGroups)] {
		emit.value(waitingGroup, 1, topic, partition, group)
	}

	for _, follower := range hold.Followers {
		if follower.Read {
			emit.value(replicaLag, float64(max(hold.Offsets.LEO-follower.LEO, 0)), topic, partition, number(follower.Broker))
		} else {
			emit.value(replicaUnreadable, 1, topic, partition, number(follower.Broker))
		}
	}
}
