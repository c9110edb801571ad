//go:build drill

package drill

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

// behind is the broker whose clock is ten minutes behind.
const behind = 2

// TestWrongClock starts the exporter after a transaction has left the coordinator that stamped its start.
func TestWrongClock(t *testing.T) {
	cluster := startWithWrongClock(t, kafkatest.Options{Properties: map[string]string{"transaction.state.log.num.partitions": "1"}})
	cluster.Topic("moved", 2)
	checkpoint := cluster.Producer("checkpoint", 15*time.Minute)
	cluster.Move(snapshot.StateTopic, 0, behind, 0, 1)
	checkpoint.Open("moved", 0)
	began := time.Now()
	cluster.Move(snapshot.StateTopic, 0, 0, 1, behind)
	// These show that the new coordinator's clock is right.
	cluster.Run(kafkatest.Job{ID: "steady", Topic: "moved", Partitions: []int32{1}, Open: time.Second})

	s := startStack(t, cluster.Stage, stackOptions{lanes: []lane{{name: "moved"}}})
	unwatched := time.Since(began) // Its silence counts from the first scrape.
	took := incident{TB: t, stack: s, lane: "moved"}.firedAt("KafkaTxnLate").Sub(began)
	t.Logf("warned after %.0f s", took.Seconds())
	require.Greater(t, took, 85*time.Second, "it is late a scrape interval before a tenth of its timeout")
	require.Less(t, took-unwatched, 100*time.Second)
}

// startWithWrongClock starts three nodes, and has one stamp a record to see that faketime took hold.
func startWithWrongClock(t *testing.T, opts kafkatest.Options) *kafkatest.Cluster {
	preload, err := exec.Command("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD").Output()
	require.NoError(t, err, "this needs faketime, to set one broker's clock wrong")
	opts.Nodes, opts.Env = 3, map[int][]string{behind: {
		"LD_PRELOAD=" + strings.TrimSpace(string(preload)), "FAKETIME=-10m", "FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_FORCE_MONOTONIC_FIX=0",
	}}
	cluster := kafkatest.Start(t, opts)

	cluster.TopicOn("clock", behind)
	cluster.SetTopicConfig("clock", "message.timestamp.type", "LogAppendTime")
	time.Sleep(2 * time.Second) // for the setting to reach it
	cluster.Plain("clock", 0, 1)
	stamped, err := cluster.Admin.ListOffsetsAfterMilli(t.Context(), 1, "clock")
	require.NoError(t, err)
	require.Equal(t, 10*time.Minute, time.Since(time.UnixMilli(stamped["clock"][0].Timestamp)).Round(time.Minute))
	cluster.DeleteTopic("clock")
	return cluster
}
