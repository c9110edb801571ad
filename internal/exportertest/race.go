//go:build race

package exportertest

const binaryTarget = "bin/race/kafka_txn_exporter"
