package main

import "fmt"

const blindColour = "purple"

// The values of the status, best first.
const (
	allClear = iota
	limited
	warning
	blind
	critical
)

var states = [...]struct{ text, colour string }{
	allClear: {"ALL CLEAR", "green"},
	limited:  {"LIMITED VIEW", "blue"},
	warning:  {"WARNING", "orange"},
	blind:    {"CANNOT SEE", blindColour},
	critical: {"CRITICAL", "red"},
}

// knownClusters includes those whose exporters have gone.
func knownClusters() string {
	return aggregate("group", byCluster, or(
		ofClusters("kafka_txn_up"), ofClusters("kafka_txn:target"), ofClusters("kafka_txn:scope"),
	))
}

// clustersInSight have, for every shard, a replica that reads all of its partitions and is not kept from
// the transactions. It takes live series from both the exporter and the rules, so losing either loses sight.
func clustersInSight() string {
	reading := fmt.Sprintf("%s == 1 and %s > 0 and %s == 0",
		ofClusters("kafka_txn_up"), ofClusters("kafka_txn_watched_partitions"), ofClusters("kafka_txn_unreadable_partitions"))
	seeing := unless(and(ofClusters("kafka_txn:lead"), byInstance, reading), byInstance,
		ofClusters("kafka_txn:blind", `collector=~"offsets|transactions"`))
	lostShards := unless(ofClusters("kafka_txn:scope"), byCluster+", scope", seeing)
	return aggregate("group", byCluster, unless(seeing, byCluster, lostShards))
}

// blindSpots names what cannot be seen. It goes beyond kafka_txn:blind, which has only what is worth an alert.
func blindSpots() string {
	unavailable := fromLeads(ofClusters("kafka_txn_collector_unavailable"))
	down := unless(ofClusters("kafka_txn:target"), byInstance, ofClusters("kafka_txn_up")+" == 1")
	return aggregate("group", byInstance+", collector, reason", or(
		unavailable,
		unless(ofClusters("kafka_txn:blind"), byInstance+", collector", unavailable),
		fmt.Sprintf(`label_replace(%s, "collector", "exporter", "", "")`, down),
	))
}

// status gives each known cluster its worst state.
func status() string {
	state := func(value int, when string) string {
		return fmt.Sprintf("%d * %s", value, aggregate("group", byCluster, when))
	}
	return or(
		state(critical, firing(`severity="critical"`)),
		state(blind, unless(or(knownClusters(), ofClusters("kafka_txn:blind")), byCluster, clustersInSight())),
		state(warning, firing(`severity="warning"`)),
		state(limited, blindSpots()),
		state(allClear, clustersInSight()),
	)
}
