// Package clienttest runs real transactional clients: Flink, Kafka Streams, Kafka Connect, Spring Kafka and librdkafka.
//
// Maven and pip fetch their libraries into the user's cache on first use. The programs that use them are under programs/.
package clienttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// App says where a client writes, and under which name. Its transactional ids begin with Name and a hyphen.
type App struct{ Name, Topic string }

// Client is a client's process. Stop shuts it down cleanly.
type Client struct {
	*proctest.Process

	t       testing.TB
	kafka   *kafkatest.Stage
	command func() *exec.Cmd
}

func start(t testing.TB, kafka *kafkatest.Stage, command func() *exec.Cmd) *Client {
	c := &Client{t: t, kafka: kafka, command: command}
	c.Restart()
	return c
}

// Restart starts the client again with the state that it left.
func (c *Client) Restart() { c.Process = proctest.Start(c.t, c.command()) }

// KillInside kills the client at a random moment at which it holds a partition of the app's topic. It returns that moment.
func (c *Client) KillInside(app App) (died time.Time) {
	c.t.Helper()
	c.Await(func() error {
		time.Sleep(rand.N(time.Second))
		if len(Open(c.t, c.kafka, app)) == 0 {
			return errors.New("no transaction is open")
		}
		c.Freeze()
		died = time.Now()
		time.Sleep(500 * time.Millisecond) // A commit may be on its way.
		if len(Open(c.t, c.kafka, app)) == 0 {
			c.Thaw()
			return errors.New("the transaction ended first")
		}
		return nil
	})
	c.Kill()
	return died
}

// AwaitCommits waits until a read_committed reader of the app's topic has been given more, this many times.
func (c *Client) AwaitCommits(app App, times int) {
	c.t.Helper()
	for range times {
		before := StableOffsets(c.t, c.kafka, app)
		c.Await(func() error {
			time.Sleep(400 * time.Millisecond)
			if StableOffsets(c.t, c.kafka, app) <= before {
				return fmt.Errorf("%s has committed nothing", app.Name)
			}
			return nil
		})
	}
}

// StableOffsets sums the LSOs of the app's topic.
func StableOffsets(t testing.TB, kafka *kafkatest.Stage, app App) (sum int64) {
	offsets, err := kafka.Admin.ListCommittedOffsets(t.Context(), app.Topic)
	require.NoError(t, errors.Join(err, offsets.Error()))
	offsets.Each(func(o kadm.ListedOffset) { sum += o.Offset })
	return sum
}

// Open lists the app's ongoing transactions that have written to its topic.
func Open(t testing.TB, kafka *kafkatest.Stage, app App) (ids []string) {
	t.Helper()
	producers, err := kafka.Admin.DescribeProducers(t.Context(), kadm.TopicsSet{app.Topic: nil})
	require.NoError(t, err)
	ongoing, err := kafka.Admin.ListTransactions(t.Context(), nil, []string{"Ongoing"})
	require.NoError(t, err)
	for _, txn := range ongoing.Sorted() {
		wrote := func(p kadm.DescribedProducer) bool {
			return p.ProducerID == txn.ProducerID && p.CurrentTxnStartOffset >= 0
		}
		if strings.HasPrefix(txn.TxnID, app.Name+"-") && slices.ContainsFunc(producers.SortedProducers(), wrote) {
			ids = append(ids, txn.TxnID)
		}
	}
	return ids
}
