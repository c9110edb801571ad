// Command demo shows the exporter finding an abandoned transaction on an embedded cluster.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	stuckTopic   = "payments"
	healthyTopic = "orders"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run goes on until it fails or is interrupted.
func run(ctx context.Context) error {
	if len(os.Args) != 2 {
		return errors.New("usage: demo PATH_OF_THE_EXPORTER")
	}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, stuckTopic, healthyTopic, "__transaction_state"))
	if err != nil {
		return err
	}
	defer cluster.Close()
	brokers := cluster.ListenAddrs()

	abandoned, err := beginTransaction(ctx, brokers, "payments-writer-0", stuckTopic)
	if err != nil {
		return err
	}
	defer abandoned.Close()
	healthy, err := beginTransaction(ctx, brokers, "orders-writer-0", healthyTopic)
	if err != nil {
		return err
	}
	defer healthy.Close()

	addr, err := freeAddr()
	if err != nil {
		return err
	}
	exporter := exec.Command(os.Args[1], "--kafka.server="+brokers[0], "--web.listen-address="+addr, "--log.level=warn")
	exporter.Stderr = os.Stderr
	if err := exporter.Start(); err != nil {
		return err
	}
	defer func() { _, _ = exporter.Process.Kill(), exporter.Wait() }()

	url := "http://" + addr + "/metrics"
	fmt.Printf("A producer commits to %q five times a second. Another has abandoned a transaction on %q.\nMetrics: %s (Ctrl-C ends the demo)\n", healthyTopic, stuckTopic, url)
	for tick := 0; ; tick++ {
		time.Sleep(200 * time.Millisecond)
		if err := healthy.EndTransaction(ctx, kgo.TryCommit); err != nil {
			return err
		}
		if err := write(ctx, healthy); err != nil {
			return err
		}
		if tick%50 == 10 {
			if err := printFindings(url); err != nil {
				return err
			}
		}
		if tick == 10 {
			go printList(ctx, os.Args[1], brokers[0]) // The healthy producer must go on meanwhile.
		}
	}
}

func printList(ctx context.Context, exporter, broker string) {
	out, _ := exec.CommandContext(ctx, exporter, "list", "--kafka.server="+broker).CombinedOutput() // It prints its own errors.
	fmt.Printf("\n$ kafka_txn_exporter list\n%s", out)
}

func beginTransaction(ctx context.Context, brokers []string, id, topic string) (*kgo.Client, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic(topic),
		kgo.TransactionalID(id), kgo.TransactionTimeout(15*time.Minute))
	if err != nil {
		return nil, err
	}
	return client, write(ctx, client)
}

func write(ctx context.Context, client *kgo.Client) error {
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	return client.ProduceSync(ctx, kgo.StringRecord("one"), kgo.StringRecord("two"), kgo.StringRecord("three")).FirstErr()
}

func freeAddr() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

var headline = regexp.MustCompile(`^kafka_txn_(partition_(blocker_info|gap_)|transaction_timeout_ratio)`)

// printFindings shows the main lines of the exporter's page that are about the stuck partition.
func printFindings(url string) error {
	resp, err := http.Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	fmt.Println()
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() {
		line := lines.Text()
		if strings.Contains(line, stuckTopic) && headline.MatchString(line) {
			fmt.Println(line)
		}
	}
	return lines.Err()
}
