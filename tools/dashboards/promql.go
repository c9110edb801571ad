package main

import (
	"fmt"
	"strings"
)

// Label sets to aggregate by. Each keeps clusters apart, and drops the exporter's instance.
const (
	byCluster     = "job, cluster"
	byInstance    = byCluster + ", instance"
	byTopic       = byCluster + ", topic"
	byPartition   = byTopic + ", partition"
	byGroup       = byTopic + ", consumergroup"
	byApplication = byCluster + ", application"
	byTransaction = byApplication + ", transactional_id"
)

// Legends for those label sets.
const (
	clusterName     = "{{job}} {{cluster}}"
	topicName       = "{{cluster}} {{topic}}"
	partitionName   = topicName + "-{{partition}}"
	applicationName = "{{cluster}} {{application}}"
	groupName       = "{{cluster}} {{consumergroup}} on {{topic}}"
)

// ofClusters selects a metric in the chosen jobs and clusters.
func ofClusters(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append([]string{`job=~"$job"`, `cluster=~"$cluster"`}, matchers...), ", ") + "}"
}

// ofTopics narrows that to the chosen topics.
func ofTopics(metric string, matchers ...string) string {
	return ofClusters(metric, append([]string{`topic=~"$topic"`}, matchers...)...)
}

// orNoTopic also keeps the series that are about a whole cluster.
const orNoTopic = `topic=~"$topic|"`

// chosenApplication narrows series that name an owner to the chosen applications.
const chosenApplication = `application=~"$application"`

// applicationSeries selects one of the series that each active application has.
func applicationSeries(name string) string {
	return ofClusters("kafka_txn_application_"+name, chosenApplication)
}

// orNoApplication also keeps the series that name none.
const orNoApplication = `application=~"$application|"`

func firing(matchers ...string) string {
	return ofClusters("ALERTS", append([]string{`alertname=~"KafkaTxn.+"`, `alertstate="firing"`}, matchers...)...)
}

func aggregate(op, labels, expr string) string {
	return fmt.Sprintf("%s by (%s) (%s)", op, labels, expr)
}

func and(left, labels, right string) string {
	return fmt.Sprintf("(%s) and on (%s) (%s)", left, labels, right)
}

func unless(left, labels, right string) string {
	return fmt.Sprintf("(%s) unless on (%s) (%s)", left, labels, right)
}

func or(exprs ...string) string { return strings.Join(exprs, " or ") }

func top(n int, expr string) string { return fmt.Sprintf("topk(%d, %s)", n, expr) }

// fromLeads keeps one replica for each shard: the one that sees the most.
func fromLeads(expr string) string { return and(expr, byInstance, ofClusters("kafka_txn:lead")) }

// once also counts only once what several shards report.
func once(labels, expr string) string { return aggregate("max", labels, fromLeads(expr)) }

// peak is the highest value that any replica reported in the time range.
func peak(labels, series string) string {
	return aggregate("max", labels, "max_over_time("+series+"[$__range])")
}

// worst keeps the n series of expr that peak highest in rank. Unlike a plain
// topk, it chooses once for the whole graph, so lines do not come and go.
func worst(n int, labels, expr, rank string) string {
	return and(expr, labels, top(n, aggregate("max", labels, "max_over_time("+rank+"[$__range] @ end())")))
}

// rate leaves out windows with an end missing, which would show as a drop.
func rate(labels, counter string) string {
	return once(labels, fmt.Sprintf("rate(%[1]s[$__rate_interval]) and %[1]s and %[1]s offset $__rate_interval", counter))
}

// total adds up a counter's growth minute by minute, each from that minute's lead. Summing increase()
// would count every replica, and its maximum would forget the exporters that were replaced.
// A series that is new or was reset counts in full, unless it was only unscraped a minute ago.
func total(labels, counter, window string) string {
	growth := or(
		fmt.Sprintf("%[1]s - %[1]s offset 1m >= 0", counter),
		and(counter, byInstance, ofClusters("kafka_txn_up")+" offset 1m"),
	)
	return fmt.Sprintf("sum_over_time(%s[%s:1m])", once(labels, growth), window)
}
