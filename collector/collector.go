// Package collector shows a report as metrics, with one prometheus.Collector for each subject.
package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

// All returns the collectors over one report.
func All(report *diagnosis.Report) []prometheus.Collector {
	return []prometheus.Collector{
		Coverage{report}, Traffic{report}, Partitions{report}, Transactions{report}, Applications{report}, Limit{report},
		History{report}, Topics{report}, Groups{report},
	}
}
