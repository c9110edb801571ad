package collector

import (
	goflag "flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/proctest"
	"kafka_txn_exporter/internal/snapshot"
)

const golden = "testdata/everything.prom"

var update = goflag.Bool("update", false, "rewrite "+golden)

// text renders a report through a pedantic registry.
func text(t *testing.T, report *diagnosis.Report) string {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(All(report)...)
	families, err := registry.Gather()
	require.NoError(t, err)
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
	first, deadline := snapshot.Partition{Topic: "orders"}, time.Unix(1_800_000_000, 0)
	usual := diagnosis.Usual{Duration: 2 * time.Second, Transactions: 40}
	report := &diagnosis.Report{
		Applications: []*diagnosis.Application{{
			Name: "writer", Client: diagnosis.Flink, Usual: usual, Active: true, Open: 1, Oldest: 45 * time.Second, TimeoutRatio: 0.75,
			SinceOwnEnd: some(2 * time.Minute), Restarts: 2, Timeouts: 1, FailureStreak: 1,
		}},
		Timeouts: []diagnosis.Timeout{{Application: "writer", Topic: "orders", Client: diagnosis.Flink, At: deadline.Add(-time.Minute)}},
		Started:  deadline.Add(-time.Hour),
		Interval: 5 * time.Second, Watching: time.Hour,
		Undecided:      diagnosis.Undecided{Partitions: []snapshot.Partition{{Topic: "orders", Number: 2}}, Coordinators: []diagnosis.Maybe[int32]{some[int32](7)}},
		HeldPartitions: []diagnosis.HeldPartitions{{Application: "writer", Topic: "orders", Count: 1}},
		Coverage: diagnosis.Coverage{
			Reached: true, Up: true, Listed: true, Scope: "abc .*", Brokers: []snapshot.Broker{{ID: 1, Addr: "kafka-1:9092", Up: true}, {ID: 2, Addr: "kafka-2:9092"}},
			Partitions: 3, Unreadable: 1, UnreadableNamed: []snapshot.Partition{{Topic: "orders", Number: 2}},
			Durations: map[snapshot.Collector]time.Duration{snapshot.CollectOffsets: time.Millisecond, snapshot.CollectSettings: 0},
			Problems:  []snapshot.Problem{{Collector: snapshot.CollectSettings, Reason: snapshot.Denied}},
			Traffic:   []snapshot.Traffic{{API: "ListOffsets", Requests: 12, SentBytes: 1100, ReceivedBytes: 1700}},
			Grounds:   []diagnosis.GroundStatus{{Ground: diagnosis.Disowned, Open: true}, {Ground: diagnosis.UnknownToAll}},
		},
		Holds: []*diagnosis.Hold{{
			Partition: first, Offsets: snapshot.Offsets{LSO: 10, HW: 15, LEO: 17, Readable: true}, Cause: diagnosis.Replication,
			Notable: true, ProbablyHanging: true, Expired: 3, Deadline: some(deadline), Detail: diagnosis.Detailed,
			Blocker:  diagnosis.Blocker{TransactionalID: "writer-0", Application: "writer", Client: diagnosis.Flink, Producer: some(snapshot.Producer{ID: 7, StartOffset: 10}), Timeout: some(time.Minute)},
			Duration: 45 * time.Second, Verified: 40 * time.Second, Usual: usual,
			Pause: some(30 * time.Second), ApplicationSilent: true, WritesHidden: true, Stalled: some(20 * time.Second),
			Followers: []snapshot.Follower{{Broker: 3, LEO: 15, Read: true}, {Broker: 2}}, WaitingGroups: []string{"billing"},
		}, {
			Partition: snapshot.Partition{Topic: "orders", Number: 1}, Usual: diagnosis.Usual{Duration: 3 * time.Second, Transactions: 1}, Detail: diagnosis.OverLimit,
		}},
		Transactions: []diagnosis.Transaction{{
			ID: "writer-0", Application: "writer", Client: diagnosis.Flink, StatePartition: some[int32](3), State: snapshot.PrepareCommit, Deadline: deadline,
			Seen: true, Watched: true, Notable: true, Detail: diagnosis.Detailed, Anchor: some(first),
			Age: 45 * time.Second, Verified: 40 * time.Second, Timeout: time.Minute,
			BehindPause: some(30 * time.Second), Idle: some(30 * time.Second), Completing: some(25 * time.Second),
		}, {
			ID: "routine", State: snapshot.Ongoing, Seen: true, Watched: true,
		}},
		LateHolds: []diagnosis.LateHolds{{
			Topic: "orders", Outcomes: map[diagnosis.Outcome]uint64{diagnosis.TimedOut: 1}, Buckets: [8]uint64{3: 1, 1, 1, 1, 1}, Count: 1, Sum: 65 * time.Second,
		}},
		Topics: []diagnosis.Topic{{Name: "orders", Produced: 1200, Skew: some(1.25)}},
		Groups: []diagnosis.Group{{Name: "billing", Unstable: some(time.Minute), Topics: []diagnosis.GroupTopic{{
			Topic: "orders", Consumed: some[int64](900), ReadsUncommitted: true, WithoutCommit: 1, Expired: 3, Losing: true, LosingBehindHold: true,
			Lag: some(diagnosis.Lag{Readable: 4, Withheld: 5, OldestUnread: some(50 * time.Second), AtLeast: true, Unsettled: some(90 * time.Second)}),
		}, {
			Topic: "former", Left: true, Lag: some(diagnosis.Lag{Readable: 70}),
		}}}},
		Unsafe: []diagnosis.Unsafe{{Setting: snapshot.MinISR, Topic: "orders"}},
	}
	page := text(t, report)
	if *update {
		require.NoError(t, os.WriteFile(golden, []byte(page), 0o644))
	}
	require.Equal(t, read(t, golden), page)

	problems, err := promlint.New(strings.NewReader(page)).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)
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
	manual := read(t, "../docs/metrics.md") + read(t, "../docs/consumers.md")
	for _, match := range regexp.MustCompile(`# TYPE (kafka_txn_(\w+))`).FindAllStringSubmatch(read(t, golden), -1) {
		exists[match[1]] = true
		require.Contains(t, manual, "`"+match[2]+"`", "the manual lacks it")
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
