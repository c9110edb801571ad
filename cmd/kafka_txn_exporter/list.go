package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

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

// list prints the open transactions, and says on warnings what it could not see.
func list(ctx context.Context, cluster *engine.Engine, opts config.ListOptions, out, warnings io.Writer) error {
	var earlier, report *diagnosis.Report
	for n := range listCollections {
		if n > 0 {
			time.Sleep(listPause)
		}
		latest, err := cluster.Report(ctx, engine.Scrape{})
		if err = errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		if earlier, report = report, latest; !report.Coverage.Reached {
			break
		}
	}

	var problems []string
	for _, p := range report.Coverage.Problems {
		if p.Detail != snapshot.BrokerDown && p.Collector != snapshot.CollectSettings {
			problems = append(problems, fmt.Sprintf("%s: %s", p.Collector, p.Detail))
		}
	}
	problems = slices.Compact(slices.Sorted(slices.Values(problems)))
	for _, problem := range problems {
		fmt.Fprintln(warnings, "Cannot see", problem)
	}
	if !report.Coverage.Reached {
		return errors.New("cannot reach the cluster")
	}

	rows := slices.DeleteFunc(rowsOf(earlier, report), func(r *row) bool { return !r.matches(opts) })
	complete := !slices.ContainsFunc(report.Coverage.Problems, stopsMainJob)
	var err error
	if opts.JSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(map[string]any{"complete": complete, "problems": append([]string{}, problems...), "transactions": rows})
	} else {
		err = printTable(out, rows)
	}
	if err == nil && !complete {
		return errors.New("the list may be incomplete")
	}
	return err
}
