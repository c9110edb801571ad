package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// list prints the open transactions, and says on warnings what it could not see.
func list(ctx context.Context, of engine.Options, opts config.ListOptions, out, warnings io.Writer) error {
	cluster := engine.New(of, log.NewNopLogger())
	var earlier, report *diagnosis.Report
	for n := range listCollections {
		select {
		case <-time.After(time.Duration(min(n, 1)) * listPause):
		case <-ctx.Done():
			return ctx.Err()
		}
		latest, err := cluster.Report(ctx, engine.Scrape{})
		if err = cmp.Or(ctx.Err(), err); err != nil {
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

	rows := slices.DeleteFunc(rowsOf(earlier, report, of.Diagnosis.ApplicationPatterns), func(r *row) bool { return !r.matches(opts) })
	// Without the producers, a hang cannot be told from a transaction behind it.
	complete := !slices.ContainsFunc(report.Coverage.Problems, func(p snapshot.Problem) bool {
		return stopsMainJob(p) || p.Collector == snapshot.CollectProducers && len(report.Holds) > 0
	})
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
