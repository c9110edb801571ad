package collector

import "kafka_txn_exporter/internal/diagnosis"

var groupAndTopic = []string{"consumergroup", "topic"}

var (
	readableLag      = gauge("consumergroup_readable_lag_offsets", "Offsets from the group's commits up to the last stable offsets.", groupAndTopic...)
	withheld         = gauge("consumergroup_withheld_offsets", "Replicated offsets ahead of the group that open transactions withhold.", groupAndTopic...)
	oldestUnread     = gauge("consumergroup_oldest_unread_age_seconds", "Age of the oldest record that the group has yet to commit.", groupAndTopic...)
	oldestIsBound    = gauge("consumergroup_oldest_unread_is_lower_bound", "Present while that record is older than the exporter's history.", groupAndTopic...)
	readsUncommitted = gauge("consumergroup_reads_uncommitted", "Present for an hour after the group was seen to keep committing above the last stable offset.", groupAndTopic...)
	consumed         = counter("consumergroup_consumed_offsets_total", "Offsets by which the group's commits have advanced.", groupAndTopic...)
	unstable         = gauge("consumergroup_unstable_seconds", "How long a pending transactional commit has kept the group's consumers from fetching their offsets.", "consumergroup")
)

func renderGroups(p *page, report *diagnosis.Report) {
	for _, group := range report.Groups {
		for _, topic := range group.Topics {
			if lag := topic.Lag.Value; topic.Lag.Known {
				p.add(readableLag, float64(lag.Readable), group.Name, topic.Topic)
				p.add(withheld, float64(lag.Withheld), group.Name, topic.Topic)
				p.seconds(oldestUnread, lag.OldestUnread, group.Name, topic.Topic)
				if lag.AtLeast {
					p.add(oldestIsBound, 1, group.Name, topic.Topic)
				}
			}
			if topic.Consumed.Known {
				p.add(consumed, float64(topic.Consumed.Value), group.Name, topic.Topic)
			}
			if topic.ReadsUncommitted {
				p.add(readsUncommitted, 1, group.Name, topic.Topic)
			}
		}
		p.seconds(unstable, group.Unstable, group.Name)
	}
}
