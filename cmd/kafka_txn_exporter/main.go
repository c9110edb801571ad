// Command kafka_txn_exporter finds stuck Kafka transactions for Prometheus.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"kafka_txn_exporter/internal/config"
)

func main() {
	setGCPercent()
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
	if cfg.Command == config.Serve {
		return serve(ctx, cfg)
	}
	clusters, err := cfg.Clusters()
	switch {
	case err != nil:
		return err
	case cfg.Command == config.Check:
		return checkAll(ctx, clusters, os.Stdout)
	default:
		return list(ctx, clusters, cfg.List, os.Stdout, os.Stderr)
	}
}

// each looks at all clusters at once, so that a dead one holds up no other. Results come in the order of the clusters.
func each[T any](clusters []config.Cluster, look func(config.Cluster) T) []T {
	results := make([]T, len(clusters))
	var all sync.WaitGroup
	for n, cluster := range clusters {
		all.Go(func() { results[n] = look(cluster) })
	}
	all.Wait()
	return results
}

// about puts a cluster's name, if it has one, before a message.
func about(cluster config.Cluster, message string) string {
	if cluster.Name == "" {
		return message
	}
	return names(cluster.Name) + ": " + message
}

// failure is one line for all that failed, or nil.
func failure(messages []string) error {
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "; "))
}
