package collector

import (
	"maps"
	"slices"
	"time"

	"kafka_txn_exporter/internal/diagnosis"
)

// maxWaitingGroups is how many groups are named for each partition.
const maxWaitingGroups = 10

func partitionGauge(name, help string, more ...string) *metric {
	return gauge("partition_"+name, help, append([]string{"topic", "partition"}, more...)...)
}

var (
	lastStableOffset = partitionGauge("last_stable_offset", "Where read_committed consumers stop.")
	highWatermark    = partitionGauge("high_watermark", "Where replicated records end.")
	logEndOffset     = partitionGauge("log_end_offset", "Where the leader's log ends.")
	gapOffsets       = partitionGauge("gap_offsets", "Log end offset less last stable offset.")
	gapDuration      = partitionGauge("gap_duration_seconds", "How long the same blocker has held the partition.")
	usualGapDuration = partitionGauge("usual_gap_duration_seconds", "How long holds on this partition usually last.")
	topicUsual       = gauge("topic_usual_gap_duration_seconds", "The longest usual hold among this topic's partitions that the detail limit left out.", "topic")

	blockerInfo    = partitionGauge("blocker_info", "What holds the partition, and why.", "cause", "transactional_id", "producer_id", "start_offset")
	verifiedGap    = partitionGauge("verified_gap_duration_seconds", "The part of the gap duration that rests on no unchecked clock and no blind spell.")
	blockerTimeout = partitionGauge("blocker_timeout_seconds", "The last known timeout of the transaction that holds the partition.")
	waitingGroup   = partitionGauge("waiting_group_info", "A consumer group that waits behind this hold.", "consumergroup")

	replicationStall  = partitionGauge("replication_stall_seconds", "How long the high watermark has been stuck below the log end offset.")
	replicaLag        = partitionGauge("replica_lag_offsets", "How far this follower is behind the leader of a stalled partition.", "broker")
	replicaUnreadable = partitionGauge("replica_unreadable", "Present while this follower of a stalled partition does not say how far it is.", "broker")
)

func (c *Collector) renderHolds(p *page, report *diagnosis.Report) {
	leftOut := map[string]time.Duration{}
	for rank, hold := range report.Holds {
		if p.capped = rank >= c.DetailLimit; p.capped && hold.Usual.Known {
			leftOut[hold.Topic] = max(leftOut[hold.Topic], hold.Usual.Value)
		}
		renderHold(p, hold)
	}
	p.capped = false
	// After a restart, the rules need a usual duration for partitions that Prometheus never saw.
	for _, topic := range slices.Sorted(maps.Keys(leftOut)) {
		p.duration(topicUsual, leftOut[topic], topic)
	}
}

func renderHold(p *page, hold *diagnosis.Hold) {
	topic, partition := hold.Topic, number(hold.Number)
	if o := hold.Offsets; o.Readable {
		p.add(lastStableOffset, float64(o.LSO), topic, partition)
		p.add(highWatermark, float64(o.HW), topic, partition)
		p.add(logEndOffset, float64(o.LEO), topic, partition)
		p.add(gapOffsets, float64(o.LEO-o.LSO), topic, partition)
	}
	p.duration(gapDuration, hold.Duration, topic, partition)
	p.seconds(usualGapDuration, hold.Usual, topic, partition)
	p.seconds(replicationStall, hold.Stalled, topic, partition)

	if hold.Notable {
		var producerID, startOffset string
		if producer := hold.Blocker.Producer; producer.Known {
			producerID, startOffset = number(producer.Value.ID), number(producer.Value.StartOffset)
		}
		p.duration(verifiedGap, hold.Verified, topic, partition)
		p.seconds(blockerTimeout, hold.Blocker.Timeout, topic, partition)
		p.add(blockerInfo, 1, topic, partition, string(hold.Cause), hold.Blocker.TransactionalID, producerID, startOffset)
	}
	named := min(len(hold.WaitingGroups), maxWaitingGroups)
	for _, group := range hold.WaitingGroups[:named] {
		p.add(waitingGroup, 1, topic, partition, group)
	}
	p.dropped += len(hold.WaitingGroups) - named

	for _, follower := range hold.Followers {
		if follower.Read {
			p.add(replicaLag, float64(max(hold.Offsets.LEO-follower.LEO, 0)), topic, partition, number(follower.Broker))
		} else {
			p.add(replicaUnreadable, 1, topic, partition, number(follower.Broker))
		}
	}
}
