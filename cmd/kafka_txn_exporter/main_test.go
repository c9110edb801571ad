package main

import (
	"context"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

const blocker = "partition_blocker_info"

func watch(t *testing.T, cluster *kafkatest.Fake, args ...string) *exportertest.Exporter {
	return exportertest.Start(t, append(args, "--kafka.server="+cluster.Servers())...)
}

// heldCluster has topics t0, t1 and t2, each led by that broker and held by an open transaction.
func heldCluster(t *testing.T, opts ...kfake.Opt) *kafkatest.Fake {
	cluster := kafkatest.StartFake(t, 3, append(opts, kfake.SeedTopics(1, "t0", "t1", "t2"))...)
	for broker := range int32(3) {
		topic := "t" + strconv.Itoa(int(broker))
		require.NoError(t, cluster.Server.MoveTopicPartition(topic, 0, broker))
		id := topic
		for cluster.Server.CoordinatorFor(id) != broker {
			id += "x"
		}
		cluster.Producer(id, 10*time.Minute).Open(topic, 0)
		cluster.Commit("group", topic, 0, 0)
	}
	return cluster
}

// untilAllHeld waits for every hold of a heldCluster. They began at different instants, so they turn notable on different scrapes.
func untilAllHeld(exporter *exportertest.Exporter) exportertest.Page {
	return exporter.Until(10*time.Second, func(page exportertest.Page) bool { return len(page.Find(blocker, "cause", "ongoing")) == 3 })
}

func runOnce(t *testing.T, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, exportertest.Binary(t), args...).CombinedOutput()
	return string(out), err
}

func TestBadInputGetsOneClearLine(t *testing.T) {
	server := "--kafka.server=" + proctest.FreeAddr(t)
	for flag, want := range map[string]string{
		"--no-such-flag":                  "no-such-flag",
		"--topic.filter=(":                "--topic.filter",
		"--group.exclude=[":               "--group.exclude",
		"--kafka.server=host:port":        "host:port",
		"--web.listen-address=nohost":     "nohost",
		"--web.telemetry-path={":          "--web.telemetry-path",
		"--application.pattern=(":         "--application.pattern",
		"--application.pattern=^job":      "needs a group",
		"--scrape.timeout=0s":             "--scrape.timeout",
		"--topic.filter=^(?!_)":           "--topic.filter: `(?!` is a lookahead or lookbehind, which Go's regexes do not have: put what to watch in --topic.filter, and what to leave out in --topic.exclude",
		"--group.exclude=(?<!a)b":         "--group.exclude: `(?<!` is a lookahead",
		"--application.pattern=(.*)(?=-)": "--application.pattern: `(?=` is a lookahead",
		"--tls.enabled=maybe":             `--tls.enabled takes true or false, not "maybe"`,
		"--log.level=loud":                "loud",
	} {
		out, err := runOnce(t, server, flag)
		require.Error(t, err, flag)
		require.Contains(t, out, want)
		require.Equal(t, 1, strings.Count(out, "\n")-strings.Count(out, "msg=Starting"), out)
	}
	out, _ := runOnce(t, "list", server, "--topic=^(?!_)")
	require.Contains(t, out, "--topic: `(?!` is a lookahead")
	out, err := runOnce(t, "--version")
	require.NoError(t, err)
	require.Contains(t, out, "kafka_txn_exporter, version")
}

func TestItServesWhileKafkaIsAway(t *testing.T) {
	addr := proctest.FreeAddr(t)
	exporter := exportertest.Start(t, "--kafka.server="+addr)
	exporter.For(time.Second, func(page exportertest.Page) {
		require.Zero(t, page.Value("up"))
		require.True(t, page.Has("kafka_txn_exporter_build_info"))
		require.Zero(t, page.Value("collector_success", "collector", "offsets"))
		require.False(t, page.Has("unreadable_partitions") || page.Has("oldest_transaction_age_seconds"), "unknown is not zero")
	})
	require.Equal(t, 1, strings.Count(exporter.Output(), "connection refused"), exporter.Output())

	for path, want := range map[string]string{"/": `href="/metrics"`, "/-/healthy": "ok", "/-/ready": "ok", "/debug/pprof/": "404"} {
		_, body := exporter.Get(path)
		require.Contains(t, body, want)
	}

	port, err := net.ResolveTCPAddr("tcp", addr)
	require.NoError(t, err)
	kafkatest.StartFake(t, 1, kfake.Ports(port.Port))
	exporter.Until(10*time.Second, func(page exportertest.Page) bool { return page.Value("up") == 1 })
	require.Zero(t, exporter.Stop(), "a signal is a clean shutdown")
}

func TestAnyIDGivesAValidSmallPage(t *testing.T) {
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(6, "t"))
	long := strings.Repeat("é", 15000)
	ids := []string{`quo"te\`, "new\nline", "日本語", long + "a", long + "b", "bad\xffbytes"}
	for p, id := range ids {
		cluster.Producer(id, time.Minute).Open("t", int32(p))
		cluster.Commit(id, "t", int32(p), 0)
	}
	page := watch(t, cluster).Until(10*time.Second, func(page exportertest.Page) bool { return len(page.Find(blocker)) == len(ids) })
	require.Len(t, page.Find("transaction_age_seconds"), len(ids))
	for _, id := range ids[:3] {
		require.True(t, page.Has(blocker, "transactional_id", id), id)
	}
	require.Less(t, len(page.Text), 2*len(long))
	require.NotRegexp(t, `.{1000}`, page.Text, "no series carries a whole id")

	problems, err := promlint.New(strings.NewReader(page.Text)).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)
}

func TestFiltersNeverMakeAHang(t *testing.T) {
	exporter := watch(t, heldCluster(t), "--topic.filter=t[01]", "--topic.exclude=0", "--group.exclude=group")
	exporter.UntilSeries(blocker)
	exporter.For(1500*time.Millisecond, func(page exportertest.Page) {
		require.True(t, page.Has(blocker, "topic", "t1", "cause", "ongoing"))
		require.Equal(t, "t1", page.Label("topic", "transaction_info"))
		require.False(t, page.Has("consumergroup_withheld_offsets"))
	})
	page := watch(t, heldCluster(t), "--topic.filter=typo").Scrape()
	require.Zero(t, page.Value("collector_success", "collector", "offsets"), "watching nothing is not health")
}

func TestPatternsNameApplicationsAndGroupFiltersMakeShards(t *testing.T) {
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(2, "t"))
	cluster.Producer("team.billing.7f-0", time.Minute).Open("t", 0)
	cluster.Producer("click-sessions-3-1077", time.Minute).Open("t", 1)
	exporter := watch(t, cluster, `--application.pattern=^team\.(\w+)`, "--group.filter=^a")
	page := exporter.Until(10*time.Second, func(page exportertest.Page) bool { return len(page.Find(blocker)) == 2 })
	for _, application := range []string{"billing", "click-sessions"} {
		require.True(t, page.Has(blocker, "application", application))
		require.True(t, page.Has("transaction_age_seconds", "application", application))
		require.EqualValues(t, 1, page.Value("application_held_partitions", "application", application))
	}
	require.Equal(t, "kfake .* groups ^a", page.Label("scope", "scope_info"))
}

func TestEachExtraCollectorCanBeTurnedOff(t *testing.T) {
	cluster := heldCluster(t)
	all := watch(t, cluster).Scrape()
	for collector, series := range map[string][]string{
		"groups":     {"consumergroup_withheld_offsets"},
		"freshness":  {"consumergroup_oldest_unread_age_seconds"},
		"throughput": {"topic_produced_offsets_total"},
		"settings":   {"unsafe_setting_info"},
		"replicas":   {"collector_success", "collector", "replicas"},
	} {
		page := watch(t, cluster, "--no-collector."+collector).Scrape()
		require.True(t, all.Has(series[0], series[1:]...), collector)
		require.False(t, page.Has(series[0], series[1:]...), collector)
		require.Len(t, page.Find("partition_gap_offsets"), 3)
	}

	on, off := watch(t, cluster), watch(t, cluster, "--no-collector.dirty-readers")
	for range 8 {
		cluster.Commit("group", "t0", 0, cluster.Plain("t0", 0, 1))
		on.Scrape()
		require.False(t, off.Scrape().Has("consumergroup_reads_uncommitted"))
	}
	require.True(t, on.Scrape().Has("consumergroup_reads_uncommitted"))
}

func TestCheck(t *testing.T) {
	out, err := runOnce(t, "check", "--kafka.server="+heldCluster(t).Servers())
	require.NoError(t, err, out)
	require.Equal(t, 3, strings.Count(out, "ok  transactions"), out)

	old := kversion.Stable()
	old.SetMaxKeyVersion(int16(kmsg.ListTransactions), -1)
	old.SetMaxKeyVersion(int16(kmsg.DescribeTransactions), -1)
	out, err = runOnce(t, "check", "--kafka.server="+kafkatest.StartFake(t, 1, kfake.MaxVersions(old)).Servers())
	require.NoError(t, err, out)
	require.Contains(t, out, "needs Kafka 3.0")

	cluster, nowhere := kafkatest.StartFake(t, 1), proctest.FreeAddr(t)
	port, err := net.ResolveTCPAddr("tcp", nowhere)
	require.NoError(t, err)
	kafkatest.Answer(cluster, func(*kmsg.MetadataRequest) kmsg.Response {
		return &kmsg.MetadataResponse{Brokers: []kmsg.MetadataResponseBroker{{Host: "127.0.0.1", Port: int32(port.Port)}}}
	})
	out, err = runOnce(t, "check", "--kafka.server="+cluster.Servers())
	require.Error(t, err)
	require.Contains(t, out, "advertised address "+nowhere+": cannot connect")
}
