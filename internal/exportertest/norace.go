//go:build !race

package exportertest

const binaryTarget = "bin/kafka_txn_exporter"
