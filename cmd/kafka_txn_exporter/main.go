// Command kafka_txn_exporter finds stuck Kafka transactions for Prometheus.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"kafka_txn_exporter/internal/probe"
)

const program = "kafka_txn_exporter"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	cfg, err := parseFlags(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster := probe.New(cfg.probe)
	if cfg.command == checkCommand {
		return check(ctx, cluster, cfg.timeout, os.Stdout)
	}
	return serve(ctx, cluster, cfg)
}
