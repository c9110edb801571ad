// Command kafka_txn_exporter finds stuck Kafka transactions for Prometheus.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-kit/log"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/engine"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", config.Program, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	cfg, err := config.Parse(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch cfg.Command {
	case config.Check:
		return check(ctx, engine.New(cfg.Cluster, log.NewNopLogger()), os.Stdout)
	case config.List:
		return list(ctx, cfg.Cluster, cfg.List, os.Stdout, os.Stderr)
	default:
		return serve(ctx, cfg)
	}
}
