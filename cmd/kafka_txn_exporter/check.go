package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-kit/log"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/engine"
	"kafka_txn_exporter/internal/snapshot"
)

// abilities says what each collector is for, in the order in which they are printed.
var abilities = []struct {
	collector snapshot.Collector
	purpose   string
}{
	{snapshot.CollectMetadata, "connection and topics"},
	{snapshot.CollectOffsets, "gaps and their durations"},
	{snapshot.CollectTransactions, "ages, timeouts and owners"},
	{snapshot.CollectProducers, "the exact blocker of a partition"},
	{snapshot.CollectHangProof, "proof that a transaction hangs"},
	{snapshot.CollectGroups, "consumer groups"},
	{snapshot.CollectSettings, "unsafe settings"},
}

// checkAll prints each cluster's check as soon as that ends.
func checkAll(ctx context.Context, clusters []config.Cluster, out io.Writer) error {
	var printing sync.Mutex
	failed := each(clusters, func(cluster config.Cluster) string {
		var text strings.Builder
		err := check(ctx, engine.New(cluster.Options, log.NewNopLogger()), &text)
		printing.Lock()
		defer printing.Unlock()
		if cluster.Name == "" {
			fmt.Fprint(out, &text)
		} else {
			fmt.Fprintf(out, "== %s ==\n%s\n", names(cluster.Name), &text)
		}
		if err != nil {
			return about(cluster, err.Error())
		}
		return ""
	})
	return failure(slices.DeleteFunc(failed, func(message string) bool { return message == "" }))
}

// check makes one collection, and prints its problems in the words that the exporter logs.
func check(ctx context.Context, cluster *engine.Engine, out io.Writer) error {
	report, err := cluster.Report(ctx, engine.Scrape{})
	if err != nil {
		return err
	}
	seen := &report.Coverage
	if !seen.Reached {
		fmt.Fprintln(out, strings.Join(details(seen, snapshot.CollectMetadata, snapshot.NoBroker), "\n"))
		return errors.New("cannot reach the cluster")
	}

	for _, broker := range seen.Brokers {
		fmt.Fprintf(out, "Broker %d at %s\n", broker.ID, broker.Addr)
		for _, ability := range abilities {
			if _, enabled := seen.Durations[ability.collector]; !enabled {
				continue
			}
			problems := details(seen, ability.collector, broker.ID)
			if !broker.Up && len(problems) == 0 {
				continue
			}
			verdict := "ok"
			if len(problems) > 0 {
				verdict = "NO"
			}
			fmt.Fprintf(out, "  %s  %-13s %s\n", verdict, ability.collector, ability.purpose)
			for _, problem := range problems {
				fmt.Fprintf(out, "        %s\n", problem)
			}
		}
	}

	printGrounds(out, seen.Grounds)
	fmt.Fprintf(out, "Watching %d partitions of %d topics in cluster %q.\n", seen.Partitions, seen.Topics, seen.ClusterID)
	if report.Held() > 0 {
		fmt.Fprintf(out, "Partitions held now: %d. To see by whom, run \"%s list\" with the same flags.\n", report.Held(), config.Program)
	}
	if slices.ContainsFunc(seen.Problems, stopsMainJob) {
		return errors.New("stuck transactions could be missed: see the lines marked NO")
	}
	fmt.Fprintln(out, "Stuck transactions will be found.")
	return nil
}

var groundMeanings = map[diagnosis.Ground]string{
	diagnosis.Disowned:     "its id's coordinator does not cover the partition",
	diagnosis.UnknownToAll: "no coordinator knows its producer id",
}

func printGrounds(out io.Writer, grounds []diagnosis.GroundStatus) {
	if len(grounds) > 0 {
		fmt.Fprintln(out, "Grounds for proving a hang (one that is not proven pages as a stall)")
	}
	for _, status := range grounds {
		verdict := "closed"
		if status.Open {
			verdict = "open"
		}
		fmt.Fprintf(out, "  %-6s  %-14s  %s\n", verdict, status.Ground, groundMeanings[status.Ground])
		if status.Limit != "" {
			fmt.Fprintf(out, "        %s\n", status.Limit)
		}
	}
}

// details are a collector's problems on one broker, with those of the whole cluster.
func details(seen *diagnosis.Coverage, collector snapshot.Collector, broker int32) (found []string) {
	for _, p := range seen.Problems {
		if p.Collector == collector && (p.Broker == broker || p.Broker == snapshot.NoBroker) && p.Detail != snapshot.BrokerDown {
			found = append(found, p.Detail)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// stopsMainJob leaves out an old Kafka: the offset probe alone still finds a stall.
func stopsMainJob(p snapshot.Problem) bool {
	return p.Collector == snapshot.CollectMetadata || p.Collector == snapshot.CollectOffsets ||
		p.Collector == snapshot.CollectTransactions && p.Reason != snapshot.Unsupported
}
