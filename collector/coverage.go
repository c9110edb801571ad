package collector

import (
	"maps"
	"slices"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

var (
	up                   = gauge("up", "Whether some broker answered.")
	brokerUp             = gauge("broker_up", "Whether this broker answered.", "broker")
	brokerInfo           = gauge("broker_info", "The address that this broker advertises.", "broker", "address")
	scopeInfo            = gauge("scope_info", "The Kafka cluster id and the topic filters. Replicas share a scope.", "scope")
	scrapeInterval       = gauge("scrape_interval_seconds", "The usual time between collections, as measured.")
	collectorSuccess     = gauge("collector_success", "Whether this collector saw all that it needs.", "collector")
	collectorDuration    = gauge("collector_duration_seconds", "Time that this collector took.", "collector")
	collectorUnavailable = gauge("collector_unavailable", "Present while this collector lacks an ACL or a newer Kafka.", "collector", "reason")
	watchedPartitions    = gauge("watched_partitions", "Partitions that pass the topic filters.")
	unreadablePartitions = gauge("unreadable_partitions", "Watched partitions whose offsets could not be read.")
	partitionUnreadable  = gauge("partition_unreadable", "Present while this partition's offsets cannot be read.", "topic", "partition")
	droppedSeries        = gauge("dropped_series", "Series left out because of the detail limit.")
)

func (c *Collector) renderCoverage(p *page, snap *snapshot.Snapshot, report *diagnosis.Report) {
	anyUp := false
	for _, broker := range snap.Brokers {
		anyUp = anyUp || broker.Up
		p.add(brokerUp, flag(broker.Up), number(broker.ID))
		p.add(brokerInfo, 1, number(broker.ID), broker.Addr)
	}
	p.add(up, flag(anyUp))
	p.add(scopeInfo, 1, snap.ClusterID+" "+c.Scope)
	p.duration(scrapeInterval, report.Interval)

	for _, collector := range slices.Sorted(maps.Keys(snap.Durations)) {
		reasons := map[snapshot.Reason]bool{}
		for _, problem := range snap.Problems {
			if problem.Collector == collector {
				reasons[problem.Reason] = true
			}
		}
		p.add(collectorSuccess, flag(anyUp && len(reasons) == 0), string(collector))
		p.add(collectorDuration, snap.Durations[collector].Seconds(), string(collector))
		for _, lasting := range []snapshot.Reason{snapshot.Denied, snapshot.Unsupported} {
			if reasons[lasting] {
				p.add(collectorUnavailable, 1, string(collector), string(lasting))
			}
		}
	}

	p.add(watchedPartitions, float64(len(snap.Offsets)))
	if snap.Layout == nil {
		return
	}
	unreadable := 0
	for i, offsets := range snap.Offsets {
		if !offsets.Readable {
			p.capped = unreadable >= c.DetailLimit
			partition := snap.Layout.Partition(snapshot.Index(i))
			p.add(partitionUnreadable, 1, partition.Topic, number(partition.Number))
			unreadable++
		}
	}
	p.capped = false
	p.add(unreadablePartitions, float64(unreadable))
}
