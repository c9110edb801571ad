package diagnosis

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/probe"
	"kafka_txn_exporter/internal/scripttest"
	"kafka_txn_exporter/internal/snapshot"
)

const (
	second, interval = time.Second, 5 * time.Second
	// No coordinator knows this producer id.
	stranger = 1_000_000
)

var partition = scripttest.Partition

// world is the real probe and diagnosis on a scripted cluster.
type world struct {
	*Diagnoser
	*scripttest.Cluster
	probe *probe.Probe
	// groups stand in for what the probe would read: the scripted cluster has none.
	groups []snapshot.Group
}

// inWorld runs a test on a fake clock, with three brokers that all hold every partition and the one of the state log.
func inWorld(t *testing.T, partitions int, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{Cluster: scripttest.New(3, 3, partitions, 1)}
		w.restart()
		test(t, w)
	})
}

func (w *world) restart() {
	w.probe = probe.New(w.ProbeOptions())
	w.Diagnoser = New(Options{DetailLimit: 200, Throughput: true, Freshness: true, DirtyReaders: true, MarkerAllowance: 10})
}

// after lets time pass, and scrapes.
func (w *world) after(d time.Duration) *Report {
	time.Sleep(d)
	return w.Diagnose(w.collect(), interval)
}

func (w *world) collect() *snapshot.Snapshot {
	ctx, cancel := context.WithTimeout(context.Background(), 3500*time.Millisecond)
	defer cancel()
	snap := w.probe.Collect(ctx, w.Focus())
	snap.Groups, snap.GroupsWhole = w.groups, true
	return snap
}

// failing makes these kinds of request fail from now on, and no others.
func (w *world) failing(keys ...kmsg.Key) {
	w.BeforeRequest = func(req scripttest.Request) error {
		if slices.ContainsFunc(keys, req.Is) {
			return scripttest.ErrRefused
		}
		return nil
	}
}

func idOf(producer int64) string { return fmt.Sprint("id-", producer) }

// open has a producer write to a partition, in a transaction that it begins if need be.
func (w *world) open(producer int64, p int, timeout time.Duration) {
	if w.Txns[idOf(producer)].Timeout != timeout {
		w.Register(idOf(producer), producer, timeout)
	}
	w.Open(idOf(producer), p)
}

// end finishes the transaction of producer 1.
func (w *world) end(commit bool) { w.End(idOf(1), commit) }

// moveCoordinator hands the state log to the next broker, which loads it at once.
func (w *world) moveCoordinator() {
	w.Rotate(scripttest.StatePartition(0))
	w.Phases[0] = scripttest.Coordinating
}

func holdOn(report *Report, p int) Hold {
	for _, hold := range report.Holds {
		if hold.Partition == partition(p) {
			return *hold
		}
	}
	return Hold{}
}
