package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/engine"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
	"kafka_txn_exporter/internal/scripttest"
)

func listScripted(t *testing.T, cluster *scripttest.Cluster) (string, error) {
	var out strings.Builder
	opts := engine.Options{Probe: cluster.ProbeOptions(), Diagnosis: diagnosis.Options{DetailLimit: 1}, Timeout: 10 * time.Second}
	all := regexp.MustCompile("")
	err := list(t.Context(), []config.Cluster{{Options: opts}}, config.ListOptions{Application: all, Topic: all}, &out, &out)
	return out.String(), err
}

func TestListShowsEveryOpenTransactionWorstFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := scripttest.New(3, 3, 8, 1)
		for n, id := range []string{"clicks-0-17", "\x1b[2Jodd\tid", "sink-1", "loader-2"} {
			cluster.Register(id, int64(n+1), time.Duration(n+2)*time.Minute)
		}
		for _, p := range []int{5, 0, 1, 2, 7} {
			cluster.Open("clicks-0-17", p)
		}
		cluster.Open("\x1b[2Jodd\tid", 0)
		cluster.Write(3, 3) // Its id is Ongoing elsewhere.
		cluster.Open("sink-1", 4)
		cluster.Write(99, 3)
		cluster.Open("loader-2", 6)
		cluster.Step("loader-2", true)
		cluster.BeforeRequest = func(scripttest.Request) error { cluster.Open("sink-1", 4); return nil }
		time.Sleep(time.Minute)

		out, err := listScripted(t, cluster)
		require.NoError(t, err)
		require.Equal(t, `
APPLICATION       ID                CAUSE       AGE   PAUSE    DEADLINE              PARTITIONS  WAITING GROUPS
sink              sink-1            hanging     3s+   3s+      -                     t[3]        -
-                 (producer 99)     unknown     1s+   -        -                     t[3]        -
clicks            clicks-0-17       ongoing     1m3s  3s+      2000-01-01T00:02:00Z  t[0-2,5,7]  -
"\x1b[2Jodd\tid"  "\x1b[2Jodd\tid"  ongoing     1m3s  3s+      2000-01-01T00:03:00Z  t[0]        -
sink              sink-1            ongoing     1m3s  writing  2000-01-01T00:04:00Z  t[4]        -
loader            loader-2          completing  1m3s  3s+      -                     t[6]        -
`, "\n"+out)
	})
}

func TestAListThatCouldNotSeeFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := scripttest.New(3, 3, 1, 1)
		cluster.BeforeRequest = func(req scripttest.Request) error {
			if req.Is(kmsg.ListTransactions) {
				return scripttest.ErrRefused
			}
			return nil
		}
		out, err := listScripted(t, cluster)
		require.ErrorContains(t, err, "incomplete")
		require.Contains(t, out, "Cannot see transactions: connection refused")

		cluster.BeforeRequest, cluster.ProducersHidden = nil, true
		cluster.Write(99, 0)
		cluster.Register("behind-a-hang", 1, time.Minute)
		cluster.Open("behind-a-hang", 0)
		_, err = listScripted(t, cluster)
		require.ErrorContains(t, err, "incomplete")
	})
	out, err := runOnce(t, "list", "--kafka.server="+proctest.FreeAddr(t))
	require.Error(t, err)
	require.Regexp(t, "connection refused\n.*cannot reach the cluster", out)
}

func TestListAsJSONAndNarrowed(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.StartFake(t, 1, withStateLog, kfake.SeedTopics(2, "a", "b"))
	cluster.Producer("billing-1", time.Minute).Open("a", 0)
	cluster.Producer("billing-2", time.Minute).Open("b", 0)
	cluster.Producer("other", time.Minute).Open("a", 1)
	cluster.Commit("reader", "a", 0, 0)
	out, err := runOnce(t, "list", "--kafka.server="+cluster.Servers(), "--application=^bill", "--topic=^a$", "--output=json")
	require.NoError(t, err, out)
	var listed struct {
		Complete     bool
		Transactions []row
	}
	require.NoError(t, json.Unmarshal([]byte(out), &listed), out)
	require.True(t, listed.Complete)
	require.Len(t, listed.Transactions, 1)
	require.Equal(t, "billing-1", listed.Transactions[0].TransactionalID)
	require.Equal(t, []position{{"a", 0, new(int64(0)), true}}, listed.Transactions[0].Partitions)
	require.Equal(t, []string{"reader"}, listed.Transactions[0].WaitingGroups)

	out, err = runOnce(t, "check", "--kafka.server="+cluster.Servers())
	require.NoError(t, err, out)
	require.Contains(t, out, `Partitions held now: 3. To see by whom, run "kafka_txn_exporter list"`)
}
