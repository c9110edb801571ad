package main

import "fmt"

var incident = board{
	uid: "kafka-txn-incident", title: "Kafka transactions: incident", from: "now-30m", refresh: "10s",
	description: "What is held now, by whom and why, and who waits for it.",
	rows:        []row{coverageRow(), findingsRow(), groupsRow(), throughputRow(), replicasRow()},
}

func coverageRow() row {
	return row{"Coverage", []panel{
		{
			verdicts, "Status",
			"The worst state of each cluster, whatever topic is chosen. ALL CLEAR: every shard is in sight and no warning or page fires. " +
				"LIMITED VIEW: nothing fires, but a replica or collector is out. CANNOT SEE and NO DATA say nothing about health.",
			"none", 12, []query{{name: clusterName, expr: status()}},
		},
		{
			numbers, "Watched partitions", "Partitions that pass the topic filters, added up over shards.",
			count, 4, []query{{name: clusterName, expr: aggregate("sum", byCluster, fromLeads(ofClusters("kafka_txn_watched_partitions")))}},
		},
		{
			numbers, "Unreadable partitions", "Watched partitions whose offsets cannot be read. A hold could begin there unseen.",
			count, 4, []query{{name: clusterName, expr: aggregate("sum", byCluster, fromLeads(ofClusters("kafka_txn_unreadable_partitions")))}},
		},
		{
			numbers, "Series left out", "Series beyond --detail.limit. Every incident keeps some of its own.",
			count, 4, []query{{name: clusterName, expr: aggregate("sum", byCluster, fromLeads(ofClusters("kafka_txn_dropped_series")))}},
		},
		{
			list, "What cannot be seen", "Exporters that are down or cannot reach Kafka, and collectors that fail or lack an ACL or a newer Kafka. Run kafka_txn_exporter check for the remedy.",
			verbatim, 12, []query{{expr: blindSpots()}},
		},
		{
			list, "Brokers", "1 if every shard got an answer from the broker, else 0.",
			verbatim, 12, []query{{"Answers", aggregate("min", byCluster+", broker", fromLeads(ofClusters("kafka_txn_broker_up"))), count}},
		},
	}}
}

const holdAlerts = `alertname=~"KafkaTxn(Late|PartitionStalled|Hanging|CoordinatorStuck|NearTimeout|NeverCommits|TimedOut)"`

func findingsRow() row {
	ofBlockers := func(metric string, matchers ...string) string {
		return fmt.Sprintf("%s * on (%s, instance) group_left () %s",
			ofTopics("kafka_txn_partition_blocker_info", append(matchers, chosenApplication)...), byPartition, ofTopics(metric))
	}
	blockerColumn := func(metric string, matchers ...string) string {
		return once(byPartition+", application, cause, transactional_id, producer_id, start_offset", ofBlockers(metric, matchers...))
	}
	const deadline, ongoing = "kafka_txn_partition_blocker_deadline_timestamp_seconds", `cause="ongoing"`
	timeLeft := func(deadlines string) string { return "clamp_min(" + deadlines + " - time(), 0)" }
	longestHeld := func(metric string) string {
		return worst(5, byPartition, once(byPartition, ofTopics(metric)), ofTopics("kafka_txn_partition_blocker_held_seconds", chosenApplication))
	}
	nearestTimeout := func(metric string) string {
		return worst(10, byTransaction, once(byTransaction, ofClusters(metric)), ofClusters("kafka_txn_transaction_timeout_ratio", chosenApplication))
	}
	ofApplications := func(name string) string { return once(byApplication, applicationSeries(name)) }
	worstApplications := func(name string) string {
		return worst(20, byApplication, ofApplications(name), applicationSeries(name))
	}
	held := once(byTopic+", application", ofTopics("kafka_txn_application_held_partitions", chosenApplication))
	return row{"Findings", []panel{
		{
			list, "Applications", "What each application holds and has open now. A healthy job holds partitions between commits. The columns from Open on cover all topics. The row with no application is for notable holds with no known owner.",
			verbatim, 24, []query{
				{"Longest notable hold", once(byApplication, ofBlockers("kafka_txn_partition_gap_duration_seconds")), seconds},
				{"Partitions held", aggregate("sum", byApplication, held), count},
				{"Broker aborts in", timeLeft(aggregate("min", byApplication, fromLeads(ofBlockers(deadline, ongoing)))), seconds},
				{"Alerts firing", aggregate("count", byApplication, firing(orNoTopic, chosenApplication, holdAlerts)), count},
				{"Open", ofApplications("open_transactions"), count},
				{"Oldest", ofApplications("oldest_age_seconds"), seconds},
				{"Usual", ofApplications("usual_duration_seconds"), seconds},
				{"Timeout used", ofApplications("timeout_ratio"), share},
				{"Since own end", ofApplications("since_own_end_seconds"), seconds},
				{"Failures in a row", ofApplications("failure_streak"), count},
			},
		},
		{
			lines, "Failures in a row", "Transactions that ended in a timeout, an abort or a restart since the last commit, for the 20 worst applications. Three raise KafkaTxnNeverCommits.",
			count, 12, []query{{name: applicationName, expr: worstApplications("failure_streak")}},
		},
		{
			lines, "Timeouts and restarts", "Since the exporter started, for the 20 worst applications. A step in the timeouts is a KafkaTxnTimedOut, except for Kafka Streams.",
			count, 12, []query{
				{name: applicationName + " timeouts", expr: worstApplications("timeouts_total")},
				{name: applicationName + " restarts", expr: worstApplications("restarts_total")},
			},
		},
		{
			list, "Notable holds", "Partitions held by a hang, past half of a timeout, or held or silent for longer than is usual. Follow a runbook before you abort any by hand.",
			verbatim, 24, []query{
				{"Held", blockerColumn("kafka_txn_partition_gap_duration_seconds"), seconds},
				{"Usual", blockerColumn("kafka_txn_partition_usual_gap_duration_seconds"), seconds},
				{"Silent for", blockerColumn("kafka_txn_partition_blocker_pause_seconds"), seconds},
				{"Broker aborts in", timeLeft(blockerColumn(deadline, ongoing)), seconds},
				{"Offsets withheld", blockerColumn("kafka_txn_partition_gap_offsets"), exact},
			},
		},
		{
			list, "Firing alerts", "This exporter's alerts in Prometheus, including those that Alertmanager silences or inhibits. They stand while a partition is out of sight.",
			verbatim, 24, []query{{expr: "group without (alertstate) (" + firing(orNoTopic, orNoApplication) + ")"}},
		},
		{
			lines, "LSO, HW and LEO", "The five longest notable holds, while they have a gap. HW above a flat LSO is a transaction; LEO above a flat HW is replication.",
			exact, 12, []query{
				{name: partitionName + " LSO", expr: longestHeld("kafka_txn_partition_last_stable_offset")},
				{name: partitionName + " HW", expr: longestHeld("kafka_txn_partition_high_watermark")},
				{name: partitionName + " LEO", expr: longestHeld("kafka_txn_partition_log_end_offset")},
			},
		},
		{
			lines, "Age against timeout", "The ten notable transactions that came nearest to their timeouts, on any topic. Where the lines meet, the broker aborts and the records are lost.",
			seconds, 12, []query{
				{name: "{{cluster}} {{transactional_id}} age", expr: nearestTimeout("kafka_txn_transaction_age_seconds")},
				{name: "{{cluster}} {{transactional_id}} timeout", expr: nearestTimeout("kafka_txn_transaction_timeout_seconds")},
			},
		},
		{
			lines, "Hold against the usual", "The longest current hold on each topic, and the longest usual one. A sawtooth is a healthy job; a ramp is not.",
			seconds, 12, []query{
				{name: topicName + " held", expr: once(byTopic, ofTopics("kafka_txn_partition_gap_duration_seconds"))},
				{name: topicName + " usual", expr: once(byTopic, ofTopics("kafka_txn_partition_usual_gap_duration_seconds"))},
			},
		},
		{
			lines, "Open transactions", "Open transactions by state, on any topic. Prepare states should be brief.",
			count, 6, []query{{name: "{{cluster}} {{state}}", expr: once(byCluster+", state", ofClusters("kafka_txn_open_transactions"))}},
		},
		{
			lines, "Oldest transaction", "Age of the oldest transaction that the coordinators show, on any topic. A hanging one is not among them.",
			seconds, 6, []query{{name: clusterName, expr: once(byCluster, ofClusters("kafka_txn_oldest_transaction_age_seconds"))}},
		},
	}}
}

func groupsRow() row {
	age, unsettled := ofTopics("kafka_txn_consumergroup_oldest_unread_age_seconds"), ofTopics("kafka_txn_consumergroup_unsettled_age_seconds")
	return row{"Consumer groups", []panel{
		{
			lines, "Withheld lag", "Offsets that open transactions keep from a group, for the 20 worst. More consumers would not help.",
			count, 8, []query{worstGroups(ofTopics("kafka_txn_consumergroup_withheld_offsets"))},
		},
		{
			lines, "Readable lag", "Offsets that a group could read now, for the 20 worst. This lag is the consumers' own.",
			count, 8, []query{worstGroups(ofTopics("kafka_txn_consumergroup_readable_lag_offsets"))},
		},
		{
			lines, "Freshness", "Age of a group's oldest unread record, for the 20 worst, and the objectives of groups that have one. After a restart of the exporter it is a lower bound. \"At most\" shows where older offsets may or may not be records.",
			seconds, 8, []query{
				worstGroups(age),
				{name: groupName + " at most", expr: worstGroups(unsettled).expr},
				{name: "{{consumergroup}} objective on {{topic}}", expr: and("kafka_txn:objective_seconds", "consumergroup, topic", "("+age+" or "+unsettled+")")},
			},
		},
		{
			list, "Groups waiting", "Groups that wait behind a hold, at most ten for each partition.",
			verbatim, 8, []query{{expr: once(byPartition+", consumergroup", ofTopics("kafka_txn_partition_waiting_group_info"))}},
		},
		{
			list, "Groups that cannot start", "Groups whose consumers cannot fetch offsets, because a commit waits in an open transaction. On any topic.",
			verbatim, 8, []query{{"Blocked for", once(byCluster+", consumergroup", ofClusters("kafka_txn_consumergroup_unstable_seconds")), seconds}},
		},
		{
			list, "Dirty readers", "Groups that any replica saw committing above the last stable offset in the past hour, allowed or not. They handle records that may be aborted.",
			verbatim, 8, []query{{expr: aggregate("group", byGroup, ofTopics("kafka_txn_consumergroup_reads_uncommitted"))}},
		},
		{
			lines, "Lost to retention", "Offsets that were deleted before a group had committed them, for the 20 worst.",
			count, 12, []query{worstGroups(ofTopics("kafka_txn_consumergroup_expired_offsets"))},
		},
		{
			list, "Partitions with no commit", "Groups that subscribe to a topic, and have never committed on some of its partitions.",
			verbatim, 12, []query{{"Partitions", once(byGroup, ofTopics("kafka_txn_consumergroup_partitions_without_commit")), count}},
		},
	}}
}

func worstGroups(series string) query {
	return query{name: groupName, expr: worst(20, byGroup, once(byGroup, series), series)}
}

func throughputRow() row {
	skew := ofTopics("kafka_txn_topic_partition_skew_ratio")
	return row{"Throughput and skew", []panel{
		{
			lines, "Production", "Offsets added per second, markers included, on the 20 busiest topics at each moment. The line breaks while a partition is unreadable.",
			perSecond, 8, []query{{name: topicName, expr: top(20, rate(byTopic, ofTopics("kafka_txn_topic_produced_offsets_total")))}},
		},
		{
			lines, "Consumption", "Offsets committed per second by the 20 busiest groups at each moment.",
			perSecond, 8, []query{{name: groupName, expr: top(20, rate(byGroup, ofTopics("kafka_txn_consumergroup_consumed_offsets_total")))}},
		},
		{
			lines, "Partition skew", "Growth of the busiest partition against the mean, for the 20 most uneven topics. 1 is even.",
			"suffix:x", 8, []query{{name: topicName, expr: worst(20, byTopic, once(byTopic, skew), skew)}},
		},
	}}
}

func replicasRow() row {
	const byFollower = byPartition + ", broker"
	return row{"Replicas and settings", []panel{
		{
			lines, "Replication stalls", "How long a high watermark has been stuck below the log end. No transaction is at fault.",
			seconds, 12, []query{{name: partitionName, expr: once(byPartition, ofTopics("kafka_txn_partition_replication_stall_seconds"))}},
		},
		{
			lines, "Follower lag", "How far each follower of a stalled partition is behind its leader.",
			count, 12, []query{{name: partitionName + " broker {{broker}}", expr: once(byFollower, ofTopics("kafka_txn_partition_replica_lag_offsets"))}},
		},
		{
			list, "Silent followers", "Followers of stalled partitions that do not say how far they are. Their lag is unknown, not zero.",
			verbatim, 12, []query{{expr: once(byFollower, ofTopics("kafka_txn_partition_replica_unreadable"))}},
		},
		{
			list, "Unsafe settings", "Settings that endanger transactions. One with no topic or application is the cluster's.",
			verbatim, 12, []query{{expr: aggregate("group", byTopic+", application, setting", ofClusters("kafka_txn_unsafe_setting_info", orNoTopic))}},
		},
	}}
}
