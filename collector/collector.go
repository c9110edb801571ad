// Package collector shows a report as metrics, with one prometheus.Collector for each subject.
package collector

import (
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

// subject is a collector that can also write straight to a text page.
type subject interface {
	prometheus.Collector
	collect(*emitter)
}

func subjects(report *diagnosis.Report) []subject {
	return []subject{
		Coverage{report}, Traffic{report}, Partitions{report}, Transactions{report}, Applications{report}, Limit{report},
		History{report}, Topics{report}, Groups{report},
	}
}

// All returns the collectors over one report.
func All(report *diagnosis.Report) (all []prometheus.Collector) {
	for _, s := range subjects(report) {
		all = append(all, s)
	}
	return all
}
