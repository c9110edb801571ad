package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/go-kit/log"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/engine"
	"kafka_txn_exporter/internal/snapshot"
)

// A hang takes two collections to prove. The third tells silence from a pause between two writes.
const (
	listCollections = 3
	listPause       = 1500 * time.Millisecond
)

// listing is what list saw of one cluster.
type listing struct {
	rows              []*row
	problems          []string
	reached, complete bool
}

// list prints the open transactions, and says on warnings what it could not see.
func list(ctx context.Context, clusters []config.Cluster, opts config.ListOptions, out, warnings io.Writer) error {
	listings := each(clusters, func(cluster config.Cluster) listing { return listCluster(ctx, cluster) })
	if ctx.Err() != nil {
		return ctx.Err()
	}
	all := listing{rows: []*row{}, problems: []string{}}
	var failed []string
	for n, one := range listings {
		all.rows, all.reached = append(all.rows, one.rows...), all.reached || one.reached
		for _, problem := range one.problems {
			all.problems = append(all.problems, about(clusters[n], problem))
		}
		if !one.reached {
			failed = append(failed, about(clusters[n], "cannot reach the cluster"))
		} else if !one.complete {
			failed = append(failed, about(clusters[n], "the list may be incomplete"))
		}
	}
	for _, problem := range all.problems {
		fmt.Fprintln(warnings, "Cannot see", problem)
	}
	if !all.reached {
		return failure(failed)
	}

	rows := slices.DeleteFunc(all.rows, func(r *row) bool { return !r.matches(opts) })
	slices.SortStableFunc(rows, worstFirst)
	if !opts.JSON {
		return cmp.Or(printTable(out, rows), failure(failed))
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return cmp.Or(encoder.Encode(map[string]any{"complete": len(failed) == 0, "problems": all.problems, "transactions": rows}), failure(failed))
}

func listCluster(ctx context.Context, of config.Cluster) (seen listing) {
	of.Diagnosis.DetailLimit = math.MaxInt
	cluster := engine.New(of.Options, log.NewNopLogger())
	var earlier, report *diagnosis.Report
	for n := range listCollections {
		select {
		case <-time.After(time.Duration(min(n, 1)) * listPause):
		case <-ctx.Done():
			return listing{}
		}
		latest, err := cluster.Report(ctx, engine.Scrape{})
		if err != nil {
			return listing{problems: []string{"anything: " + err.Error()}}
		}
		if earlier, report = report, latest; !report.Coverage.Reached {
			break
		}
	}

	for _, p := range report.Coverage.Problems {
		if p.Detail != snapshot.BrokerDown && p.Collector != snapshot.CollectSettings {
			seen.problems = append(seen.problems, fmt.Sprintf("%s: %s", p.Collector, p.Detail))
		}
	}
	seen.problems = slices.Compact(slices.Sorted(slices.Values(seen.problems)))
	if seen.reached = report.Coverage.Reached; !seen.reached {
		return seen
	}
	seen.rows = rowsOf(earlier, report, of.Diagnosis.ApplicationPatterns)
	for _, r := range seen.rows {
		r.Cluster = of.Name
	}
	// Without the producers, a hang cannot be told from a transaction behind it.
	seen.complete = !slices.ContainsFunc(report.Coverage.Problems, func(p snapshot.Problem) bool {
		return stopsMainJob(p) || p.Collector == snapshot.CollectProducers && len(report.Holds) > 0
	})
	return seen
}
