// Package collector runs a collection for each scrape and renders it as metrics.
package collector

import (
	"context"
	"time"

	"github.com/go-kit/log"
	dto "github.com/prometheus/client_model/go"
	"golang.org/x/sync/singleflight"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/snapshot"
)

// Source reads a cluster. It returns by ctx's deadline.
type Source interface {
	Collect(ctx context.Context, focus snapshot.Focus) *snapshot.Snapshot
}

// Options shape the page.
type Options struct {
	// Scope names the topics that are watched. Replicas share it; shards of a cluster do not.
	Scope string
	// DetailLimit is how many partitions, and how many transactions, get series of their own.
	DetailLimit int
	// AllTransactions gives routine transactions series too.
	AllTransactions bool
}

// Collector takes a scrape from Kafka to metrics: read, diagnose, render.
type Collector struct {
	Options
	source    Source
	diagnoser *diagnosis.Diagnoser
	problems  problemLog
	flight    singleflight.Group
}

// New wires a collector.
func New(source Source, diagnoser *diagnosis.Diagnoser, opts Options, logger log.Logger) *Collector {
	return &Collector{Options: opts, source: source, diagnoser: diagnoser, problems: problemLog{logger: logger}}
}

// Scrape collects within timeout. Overlapping scrapes share one collection, which belongs
// to none of them: a scraper that hangs up does not spoil it. The result must not be changed.
func (c *Collector) Scrape(timeout time.Duration) []*dto.MetricFamily {
	families, _, _ := c.flight.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		snap := c.source.Collect(ctx, c.diagnoser.Focus())
		c.problems.update(snap.Problems, snap.Time)
		return c.render(snap, c.diagnoser.Diagnose(snap)), nil
	})
	return families.([]*dto.MetricFamily)
}

func (c *Collector) render(snap *snapshot.Snapshot, report *diagnosis.Report) []*dto.MetricFamily {
	p := newPage()
	c.renderCoverage(p, snap, report)
	c.renderHolds(p, report)
	c.renderTransactions(p, snap, report)
	renderHistory(p, report)
	renderTopics(p, report)
	renderGroups(p, report)
	p.add(droppedSeries, float64(p.dropped))
	return p.families()
}
