package collector

import (
	"context"
	goflag "flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/proctest"
	"kafka_txn_exporter/internal/snapshot"
)

const golden = "testdata/everything.prom"

var update = goflag.Bool("update", false, "rewrite "+golden)

func text(t *testing.T, families []*dto.MetricFamily) string {
	var page strings.Builder
	for _, family := range families {
		_, err := expfmt.MetricFamilyToText(&page, family)
		require.NoError(t, err)
	}
	return page.String()
}

func some[T any](value T) diagnosis.Maybe[T] { return diagnosis.Maybe[T]{Value: value, Known: true} }

// TestEverything renders a page that has every metric, which the other tests take as the list of them.
func TestEverything(t *testing.T) {
	layout := &snapshot.Layout{}
	layout.Add("orders", [16]byte{}, make([]snapshot.Placement, 3))
	snap := &snapshot.Snapshot{
		ClusterID: "abc", Brokers: []snapshot.Broker{{ID: 1, Addr: "kafka-1:9092", Up: true}, {ID: 2, Addr: "kafka-2:9092"}},
		Layout: layout, Offsets: []snapshot.Offsets{{Readable: true}, {Readable: true}, {}},
		Coordinators: snapshot.Coordinators{Answered: true},
		Durations:    map[snapshot.Collector]time.Duration{snapshot.CollectOffsets: time.Millisecond, snapshot.CollectSettings: 0},
		Problems:     []snapshot.Problem{{Collector: snapshot.CollectSettings, Reason: snapshot.Denied}},
	}
	first := snapshot.Partition{Topic: "orders"}
	report := &diagnosis.Report{
		Interval: 5 * time.Second,
		Holds: []*diagnosis.Hold{{
			Partition: first, Offsets: snapshot.Offsets{LSO: 10, HW: 15, LEO: 17, Readable: true}, Cause: diagnosis.Replication, Notable: true,
			Blocker:  diagnosis.Blocker{TransactionalID: "writer", Producer: some(snapshot.Producer{ID: 7, StartOffset: 10}), Timeout: some(time.Minute)},
			Duration: 45 * time.Second, Verified: 40 * time.Second, Usual: some(2 * time.Second), Stalled: some(20 * time.Second),
			Followers: []snapshot.Follower{{Broker: 3, LEO: 15, Read: true}, {Broker: 2}}, WaitingGroups: []string{"billing"},
		}, {
			Partition: snapshot.Partition{Topic: "orders", Number: 1}, Usual: some(3 * time.Second),
		}},
		Transactions: []diagnosis.Transaction{{
			ID: "writer", State: snapshot.PrepareCommit, Seen: true, Watched: true, Notable: true, Anchor: some(first),
			Age: 45 * time.Second, Verified: 40 * time.Second, Timeout: time.Minute, Idle: some(30 * time.Second), Completing: some(25 * time.Second),
		}, {
			ID: "routine", State: snapshot.Ongoing, Seen: true, Watched: true,
		}},
		LateHolds: []diagnosis.LateHolds{{
			Topic: "orders", Outcomes: map[diagnosis.Outcome]uint64{diagnosis.TimedOut: 1}, Buckets: [8]uint64{3: 1, 1, 1, 1, 1}, Count: 1, Sum: 65 * time.Second,
		}},
		Topics: []diagnosis.Topic{{Name: "orders", Produced: 1200, Skew: some(1.25)}},
		Groups: []diagnosis.Group{{Name: "billing", Unstable: some(time.Minute), Topics: []diagnosis.GroupTopic{{
			Topic: "orders", Consumed: some[int64](900), ReadsUncommitted: true,
			Lag: some(diagnosis.Lag{Readable: 4, Withheld: 5, OldestUnread: some(50 * time.Second), AtLeast: true}),
		}}}},
		Unsafe: []diagnosis.Unsafe{{Setting: snapshot.MinISR, Topic: "orders"}},
	}
	page := text(t, (&Collector{Options: Options{Scope: ".*", DetailLimit: 1}}).render(snap, report))
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(page), 0o644))
	}
	require.Equal(t, read(t, golden), page)

	lint := exec.Command(proctest.Tool(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(page)
	out, err := lint.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestRulesPanelsAndDocsNameOnlyRealMetrics(t *testing.T) {
	exists := map[string]bool{"kafka_txn_exporter": true, "kafka_txn_exporter_build_info": true}
	for _, sample := range exportertest.Parse(t, read(t, golden)).Samples {
		exists[string(sample.Metric["__name__"])] = true
	}
	manual := read(t, "../docs/metrics.md")
	for _, match := range regexp.MustCompile(`# TYPE (kafka_txn_(\w+))`).FindAllStringSubmatch(read(t, golden), -1) {
		exists[match[1]] = true
		require.Contains(t, manual, "`"+match[2]+"`", "docs/metrics.md lacks it")
	}

	files := map[string]string{}
	for _, pattern := range []string{"../alerts/*.rules.yml", "../dashboards/*.json", "../docs/*.md", "../docs/runbooks/*.md", "../README.md"} {
		for _, path := range proctest.Glob(t, pattern) {
			files[path] = read(t, path)
			// Rule groups and templates share the prefix, and so do the rules that users add.
			for _, match := range regexp.MustCompile(`(?:record|- name): (kafka_txn[\w:]+)`).FindAllStringSubmatch(files[path], -1) {
				exists[match[1]] = true
			}
		}
	}
	for path, content := range files {
		for _, name := range regexp.MustCompile(`\bkafka_txn[_:][a-z](?:[\w:]*\w)?`).FindAllString(content, -1) {
			require.True(t, exists[name] || strings.HasPrefix(name, "kafka_txn_exporter"), "%s names %s", path, name)
		}
	}
}

type sourceFunc func() *snapshot.Snapshot

func (f sourceFunc) Collect(context.Context, snapshot.Focus) *snapshot.Snapshot { return f() }

func TestTheCapKeepsALateTransactionAmongThousandsOfOlderHealthyOnes(t *testing.T) {
	const partitions, late = 5000, 3210
	layout := &snapshot.Layout{}
	layout.Add("t", [16]byte{}, make([]snapshot.Placement, partitions))
	start := time.Unix(1_800_000_000, 0)
	now := start
	source := sourceFunc(func() *snapshot.Snapshot {
		now = now.Add(5 * time.Second)
		snap := &snapshot.Snapshot{Time: now, Layout: layout, Held: make([]*snapshot.Held, partitions)}
		snap.Coordinators = snapshot.Coordinators{From: now, To: now, Listed: true, Answered: true}
		for p := range int32(partitions) {
			txn := snapshot.Transaction{
				ID: fmt.Sprint("id", p), ProducerID: int64(p), State: snapshot.Ongoing, Start: start.Add(6 * time.Second), Timeout: 15 * time.Minute,
				Partitions: []snapshot.Partition{{Topic: "t", Number: p}},
			}
			if p == late {
				txn.Start, txn.Timeout = start.Add(49*time.Second), time.Minute
			}
			if snap.Offsets = append(snap.Offsets, snapshot.Offsets{Readable: true}); now.After(txn.Start) {
				snap.Offsets[p].HW, snap.Offsets[p].LEO = 9, 9
				snap.Held[p] = &snapshot.Held{ProducersRead: true, Producers: []snapshot.Producer{{ID: int64(p)}}}
				snap.Coordinators.Transactions = append(snap.Coordinators.Transactions, txn)
			}
		}
		return snap
	})
	diagnoser := diagnosis.New(diagnosis.Options{WatchTopic: func(string) bool { return true }})
	collector := New(source, diagnoser, Options{DetailLimit: 10}, log.NewNopLogger())
	for range 10 {
		collector.Scrape(time.Second)
	}
	page := exportertest.Parse(t, text(t, collector.Scrape(time.Second)))
	require.Len(t, page.Find("partition_blocker_info"), 10)
	require.EqualValues(t, 6, page.Value("partition_verified_gap_duration_seconds", "partition", fmt.Sprint(late)))
	require.EqualValues(t, 6, page.Value("transaction_age_seconds", "transactional_id", fmt.Sprint("id", late)))
	require.EqualValues(t, (partitions-10)*(8+6), page.Value("dropped_series"))
}
