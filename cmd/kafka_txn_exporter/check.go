package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"kafka_txn_exporter/collector"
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

// check makes one collection, and prints its problems in the words that the exporter logs.
func check(ctx context.Context, cluster collector.Source, timeout time.Duration, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	snap := cluster.Collect(ctx, snapshot.Focus{})
	if snap.Layout == nil {
		fmt.Fprintln(out, strings.Join(details(snap, snapshot.CollectMetadata, snapshot.NoBroker), "\n"))
		return errors.New("cannot reach the cluster")
	}

	for _, broker := range snap.Brokers {
		fmt.Fprintf(out, "Broker %d at %s\n", broker.ID, broker.Addr)
		for _, ability := range abilities {
			if _, enabled := snap.Durations[ability.collector]; !enabled {
				continue
			}
			problems := details(snap, ability.collector, broker.ID)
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

	fmt.Fprintf(out, "Watching %d partitions of %d topics.\n", len(snap.Offsets), len(snap.Layout.Topics))
	if slices.ContainsFunc(snap.Problems, stopsMainJob) {
		return errors.New("stuck transactions could be missed: see the lines marked NO")
	}
	fmt.Fprintln(out, "Stuck transactions will be found.")
	return nil
}

// details are a collector's problems on one broker, with those of the whole cluster.
func details(snap *snapshot.Snapshot, collector snapshot.Collector, broker int32) (found []string) {
	for _, p := range snap.Problems {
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
