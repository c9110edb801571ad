package main

import "fmt"

var review = board{
	uid: "kafka-txn-review", title: "Kafka transactions: weekly review", from: "now-7d",
	description: "How often partitions were held too long, how that ended, and where to look first.",
	rows:        []row{summaryRow(), outcomesRow(), worstRow(), risksRow()},
}

func lateHolds(window string, matchers ...string) string {
	return total(byTopic+", outcome", ofTopics("kafka_txn_late_holds_ended_total", matchers...), window)
}

const stalls, hangs = "KafkaTxnPartitionStalled", "KafkaTxnHanging"

// incidents counts how often an alert began to fire. The value of ALERTS_FOR_STATE is when it did.
func incidents(labels, alertname string) string {
	spells := "changes(" + ofTopics("ALERTS_FOR_STATE", fmt.Sprintf("alertname=%q", alertname), chosenApplication) + "[$__range]) + 1"
	return aggregate("sum", labels, aggregate("max", byPartition+", application", spells))
}

// tally is zero only for a cluster that was in sight at some time.
func tally(expr string) []query {
	watched := "0 * max_over_time(" + clustersInSight() + "[$__range:1m])"
	return []query{{name: clusterName, expr: or(aggregate("sum", byCluster, expr), watched)}}
}

func summaryRow() row {
	inSight := fmt.Sprintf("sum_over_time((%s)[$__range:1m]) / scalar(count_over_time(vector(1)[$__range:1m]))",
		or(clustersInSight(), "0 * "+knownClusters()))
	return row{"Coverage and totals", []panel{
		{
			numbers, "Time in sight", "The share of the range in which every shard could be seen. The other panels say nothing about the rest.",
			share, 8, []query{{name: clusterName, expr: inSight}},
		},
		{
			numbers, "Stalls", "Holds that became KafkaTxnPartitionStalled, ended or not. One job that holds ten partitions counts ten times.",
			count, 4, tally(incidents(byCluster, stalls)),
		},
		{numbers, "Hangs", "Holds that no coordinator covered, ended or not.", count, 4, tally(incidents(byCluster, hangs))},
		{numbers, "Late holds ended", "Holds that were late by the default thresholds, and have ended.", count, 4, tally(lateHolds("$__range"))},
		{
			numbers, "Timed out", "Late holds that the broker aborted at their timeout. Their records were lost.",
			count, 4, tally(lateHolds("$__range", `outcome="timed_out"`)),
		},
	}}
}

func outcomesRow() row {
	buckets := total(byTopic+", le", ofTopics("kafka_txn_late_hold_duration_seconds_bucket"), "$__range")
	quantile := func(q float64) string { return fmt.Sprintf("histogram_quantile(%g, %s) > 0", q, buckets) }
	stalled := aggregate("group", byPartition, "last_over_time("+ofTopics("kafka_txn:finding", `finding="stalled"`, chosenApplication)+"[$__interval])")
	return row{"Stalls and outcomes", []panel{
		{
			bars, "Late holds by outcome", "Late holds by when and how they ended. An outcome that was not seen is unknown, never guessed.",
			count, 12, []query{{name: "{{cluster}} {{outcome}}", expr: aggregate("sum", byCluster+", outcome", lateHolds("$__interval"))}},
		},
		{
			bars, "Partitions stalled", "Partitions that were stalled at some time in each interval.",
			count, 12, []query{{name: topicName, expr: aggregate("count", byTopic, stalled)}},
		},
		{
			list, "Outcomes by topic", "How each topic's late holds ended.",
			verbatim, 12, []query{{"Late holds", lateHolds("$__range") + " > 0", count}},
		},
		{
			list, "Length of late holds", "Estimated from histogram buckets, which end at six hours.",
			verbatim, 12, []query{{"90th percentile", quantile(0.9), seconds}, {"Median", quantile(0.5), seconds}},
		},
	}}
}

func worstRow() row {
	notableHolds := ofTopics("kafka_txn_partition_blocker_held_seconds", chosenApplication)
	return row{"Worst applications and topics", []panel{
		{
			list, "Incidents by application", "Stalls and hangs count per partition. The row with no application is for holds with no known owner.",
			verbatim, 24, []query{
				{"Stalls", incidents(byApplication, stalls), count},
				{"Hangs", incidents(byApplication, hangs), count},
				{"Longest notable hold", peak(byApplication, notableHolds), seconds},
			},
		},
		{
			list, "Applications at risk", "Ranked by transactions that the broker aborted at their timeout, on any topic. One that uses over half of its timeout is next.",
			verbatim, 24, []query{
				{"Timeouts", total(byApplication, applicationSeries("timeouts_total"), "$__range"), count},
				{"Restarts", total(byApplication, applicationSeries("restarts_total"), "$__range"), count},
				{"Most failures in a row", peak(byApplication, applicationSeries("failure_streak")), count},
				{"Timeout used", peak(byApplication, applicationSeries("timeout_ratio")), share},
				{"Usual duration", peak(byApplication, applicationSeries("usual_duration_seconds")), seconds},
			},
		},
		{
			list, "Most time held", "The ten topics whose ended late holds lasted longest, added up over partitions.",
			verbatim, 8, []query{{"Held", top(10, total(byTopic, ofTopics("kafka_txn_late_hold_duration_seconds_sum"), "$__range")+" > 0"), seconds}},
		},
		{
			list, "Most stalls", "The ten topics with the most stalls, ended or not.",
			verbatim, 8, []query{{"Stalls", top(10, incidents(byTopic, stalls)), count}},
		},
		{
			list, "Longest hold", "The ten topics with the longest notable hold, ended or not.",
			verbatim, 8, []query{{"Held", top(10, peak(byTopic, notableHolds)), seconds}},
		},
	}}
}

func risksRow() row {
	return row{"Consumers and risks", []panel{
		{
			list, "Nearest to a timeout", "The ten transactional ids, on any topic, that used most of their timeout. Raise it, or commit more often.",
			verbatim, 8, []query{{"Timeout used", top(10, peak(byTransaction, ofClusters("kafka_txn_transaction_timeout_ratio", chosenApplication))), share}},
		},
		{
			list, "Least fresh groups", "The ten groups with the oldest unread record.",
			verbatim, 8, []query{{"Oldest unread", top(10, peak(byGroup, ofTopics("kafka_txn_consumergroup_oldest_unread_age_seconds"))+" > 0"), seconds}},
		},
		{
			list, "Longest replication stalls", "The ten topics where a high watermark was stuck longest.",
			verbatim, 8, []query{{"Stuck for", top(10, peak(byTopic, ofTopics("kafka_txn_partition_replication_stall_seconds"))), seconds}},
		},
		{
			list, "Dirty readers seen", "Groups seen committing above the last stable offset, allowed or not.",
			verbatim, 12, []query{{expr: peak(byGroup, ofTopics("kafka_txn_consumergroup_reads_uncommitted"))}},
		},
		{
			list, "Unsafe settings seen", "Settings that endangered transactions at some time in the range.",
			verbatim, 12, []query{{expr: peak(byTopic+", application, setting", ofClusters("kafka_txn_unsafe_setting_info", orNoTopic))}},
		},
	}}
}
