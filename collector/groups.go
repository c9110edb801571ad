package collector

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

var groupMetrics catalog

var groupAndTopic = []string{"consumergroup", "topic"}

var (
	readableLag      = groupMetrics.gauge("consumergroup_readable_lag_offsets", "Offsets from the group's commits up to the last stable offsets.", groupAndTopic...)
	withheld         = groupMetrics.gauge("consumergroup_withheld_offsets", "Replicated offsets ahead of the group that open transactions withhold.", groupAndTopic...)
	oldestUnread     = groupMetrics.gauge("consumergroup_oldest_unread_age_seconds", "Age of the oldest record that the group has yet to commit.", groupAndTopic...)
	oldestIsBound    = groupMetrics.gauge("consumergroup_oldest_unread_is_lower_bound", "Present while that record is older than the exporter's history.", groupAndTopic...)
	unsettled        = groupMetrics.gauge("consumergroup_unsettled_age_seconds", "Present while older offsets ahead of the group may or may not hold a record for it: their age.", groupAndTopic...)
	withoutCommit    = groupMetrics.gauge("consumergroup_partitions_without_commit", "Present while partitions of a topic that the group subscribes to have offsets and no commit: how many.", groupAndTopic...)
	leftTopic        = groupMetrics.gauge("consumergroup_left_topic", "Present once the group's members no longer subscribe to the topic.", groupAndTopic...)
	expired          = groupMetrics.gauge("consumergroup_expired_offsets", "Offsets that retention removed before the group had committed them. Absent while there are none.", groupAndTopic...)
	losingData       = groupMetrics.gauge("consumergroup_losing_data", "Present for 10 minutes after the expired offsets have grown.", "consumergroup", "topic", "behind_hold")
	readsUncommitted = groupMetrics.gauge("consumergroup_reads_uncommitted", "Present for an hour after the group was seen to keep committing above the last stable offset.", groupAndTopic...)
	consumed         = groupMetrics.counter("consumergroup_consumed_offsets_total", "Offsets by which the group's commits have advanced.", groupAndTopic...)
	unstable         = groupMetrics.gauge("consumergroup_unstable_seconds", "How long a pending transactional commit has kept the group's consumers from fetching their offsets.", "consumergroup")
)

// Groups collects lag, freshness and isolation of consumer groups.
type Groups struct{ report *diagnosis.Report }

// Describe implements prometheus.Collector.
func (Groups) Describe(ch chan<- *prometheus.Desc) { groupMetrics.describe(ch) }

// Collect implements prometheus.Collector.
func (c Groups) Collect(ch chan<- prometheus.Metric) { c.collect(&emitter{ch: ch}) }

func (c Groups) collect(emit *emitter) {
	for _, group := range c.report.Groups {
		for _, topic := range group.Topics {
			if lag := topic.Lag.Value; topic.Lag.Known {
				emit.value(readableLag, float64(lag.Readable), group.Name, topic.Topic)
				emit.value(withheld, float64(lag.Withheld), group.Name, topic.Topic)
				emit.durationIfKnown(oldestUnread, lag.OldestUnread, group.Name, topic.Topic)
				emit.presentIf(lag.AtLeast, oldestIsBound, group.Name, topic.Topic)
				emit.durationIfKnown(unsettled, lag.Unsettled, group.Name, topic.Topic)
			}
			if topic.WithoutCommit > 0 {
				emit.value(withoutCommit, float64(topic.WithoutCommit), group.Name, topic.Topic)
			}
			if topic.Expired > 0 {
				emit.value(expired, float64(topic.Expired), group.Name, topic.Topic)
				emit.presentIf(topic.Losing, losingData, group.Name, topic.Topic, strconv.FormatBool(topic.LosingBehindHold))
			}
			emit.presentIf(topic.Left, leftTopic, group.Name, topic.Topic)
			if topic.Consumed.Known {
				emit.value(consumed, float64(topic.Consumed.Value), group.Name, topic.Topic)
			}
			emit.presentIf(topic.ReadsUncommitted, readsUncommitted, group.Name, topic.Topic)
		}
		emit.durationIfKnown(unstable, group.Unstable, group.Name)
	}
}
