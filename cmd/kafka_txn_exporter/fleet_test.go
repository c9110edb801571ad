package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// clustersFile is the path of one.
type clustersFile string

func newClustersFile(t *testing.T, servers ...string) clustersFile {
	f := clustersFile(filepath.Join(t.TempDir(), "clusters.yml"))
	f.write(t, servers...)
	return f
}

// write takes alternating names and what follows "servers:".
func (f clustersFile) write(t *testing.T, servers ...string) {
	text := "clusters:\n"
	for n := 0; n < len(servers); n += 2 {
		text += fmt.Sprintf("  %q: {servers: %s}\n", servers[n], servers[n+1])
	}
	require.NoError(t, os.WriteFile(string(f), []byte(text), 0o600))
}

func (f clustersFile) flag() string { return "--config.file=" + string(f) }

// heldBy is a cluster with one open transaction.
func heldBy(t *testing.T, id string, timeout time.Duration) string {
	cluster := kafkatest.StartFake(t, 1, withStateLog, kfake.ClusterID(id), kfake.SeedTopics(1, "t"))
	cluster.Producer(id, timeout).Open("t", 0)
	return cluster.Servers()
}

// frozen accepts connections, as the kernel does for a stopped process, and says nothing.
func frozen(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener.Addr().String()
}

func TestEachClusterHasItsOwnPage(t *testing.T) {
	t.Parallel()
	const odd = `EU <b> & "Ü"`
	first := heldBy(t, "first", time.Minute)
	exporter := exportertest.Start(t, newClustersFile(t, "a", first, odd, heldBy(t, "second", time.Minute)).flag())
	for name, id := range map[string]string{"a": "first", odd: "second"} {
		page := exporter.Cluster(name).UntilSeries(blocker)
		require.Equal(t, id, page.Label("transactional_id", blocker))
		require.False(t, page.Has("process_start_time_seconds"))
	}
	own := exporter.Scrape()
	require.True(t, own.Has("exporter_build_info") && !own.Has("up"), own)
	require.Regexp(t, `cluster=a .*msg="Watching cluster" cluster_id=first`, exporter.Output())

	_, landing := exporter.Get("/")
	require.Contains(t, landing, `<a href="/probe?target=a">Cluster a</a>`)
	require.Contains(t, landing, `<a href="/probe?target=EU+%3Cb%3E+%26+%22%C3%9C%22">Cluster EU &lt;b&gt; &amp; &#34;Ü&#34;</a>`)
	for query, want := range map[string]int{
		"": http.StatusBadRequest, "?target=a&target=a": http.StatusBadRequest, "?target=": http.StatusNotFound, "?target=" + first: http.StatusNotFound,
	} {
		status, _ := exporter.Get("/probe" + query)
		require.Equal(t, want, status, query)
	}
}

func TestAFrozenClusterDelaysNoOtherAndNoReload(t *testing.T) {
	t.Parallel()
	live := heldBy(t, "live", time.Minute)
	file := newClustersFile(t, "frozen", frozen(t)+", scrape_timeout: 1h", "live", live)
	exporter := exportertest.Start(t, file.flag())
	var answered atomic.Bool
	go func() {
		if resp, err := http.Get("http://" + exporter.Addr + "/probe?target=frozen"); err == nil {
			answered.Store(true)
			resp.Body.Close()
		}
	}()
	exporter.Cluster("live").UntilSeries(blocker)
	file.write(t, "live", live)
	require.Contains(t, exporter.Reload(), "clusters=1 unchanged=1")
	require.True(t, exporter.Cluster("live").Scrape().Has(blocker))
	require.False(t, answered.Load(), "its scrape was waiting all along")
}

func TestReload(t *testing.T) {
	t.Parallel()
	servers := heldBy(t, "app", time.Minute)
	file := newClustersFile(t, "kept", servers, "changed", servers, "removed", servers)
	exporter := exportertest.Start(t, file.flag())
	started := func(name string) string { return exporter.Cluster(name).Scrape().Label("started", "start_info") }
	kept, changed := started("kept"), started("changed")
	started("removed")
	exporter.Cluster("kept").Until(10*time.Second, func(page exportertest.Page) bool { return page.Value("watching_seconds") > 1 })

	file.write(t, "added", servers, "kept", servers+", detail_limit: many")
	require.Regexp(t, `Reload refused.*line 3: cluster ."kept.": detail_limit`, exporter.Reload())
	require.Zero(t, exporter.Scrape().Value("exporter_config_last_reload_successful"))
	started("removed")
	status, _ := exporter.Get("/probe?target=added")
	require.Equal(t, http.StatusNotFound, status, "none of a bad file is used")

	file.write(t, "added", servers, "changed", servers+", topic_filter: ^t", "kept", servers)
	require.Contains(t, exporter.Reload(), "clusters=3 unchanged=1")
	require.EqualValues(t, 1, exporter.Scrape().Value("exporter_config_last_reload_successful"))
	require.Equal(t, kept, started("kept"))
	require.NotEqual(t, changed, started("changed"))
	require.Equal(t, "app ^t", exporter.Cluster("changed").Scrape().Label("scope", "scope_info"))
	require.EqualValues(t, 1, exporter.Cluster("added").Scrape().Value("up"))
	status, _ = exporter.Get("/probe?target=removed")
	require.Equal(t, http.StatusNotFound, status)
	_, landing := exporter.Get("/")
	require.True(t, strings.Contains(landing, "added") && !strings.Contains(landing, "removed"), landing)
}

func TestReloadsLeaveNoConnectionOrGoroutineBehind(t *testing.T) {
	t.Parallel()
	servers := heldBy(t, "app", time.Minute)
	file := newClustersFile(t, "a", servers)
	exporter := exportertest.Start(t, file.flag())
	exporter.Cluster("a").Scrape()
	before := exporter.Scrape()
	for n := range 10 {
		file.write(t, "a", fmt.Sprint(servers, ", detail_limit: ", n+1))
		exporter.Reload()
		exporter.Cluster("a").Scrape()
	}
	exporter.Until(5*time.Second, func(page exportertest.Page) bool {
		return page.Value("process_open_fds") < before.Value("process_open_fds")+5 && page.Value("go_goroutines") < before.Value("go_goroutines")+5
	})
}

func TestAHangupWithoutAFileChangesNothing(t *testing.T) {
	t.Parallel()
	exporter := exportertest.Start(t, "--kafka.server="+heldBy(t, "app", time.Minute))
	require.Contains(t, exporter.Reload(), "unchanged=1")
	require.True(t, exporter.Scrape().Has("process_start_time_seconds"))
}

func TestCommandsTakeOneClusterOrAll(t *testing.T) {
	t.Parallel()
	file := newClustersFile(t, "calm", heldBy(t, "long", 10*time.Minute), "away", proctest.FreeAddr(t), "urgent", heldBy(t, "short", time.Minute)).flag()
	run := func(name string, args []string, check func(t *testing.T, out string, err error)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, err := runOnce(t, append(args, file)...)
			check(t, out, err)
		})
	}
	run("check all", []string{"check"}, func(t *testing.T, out string, err error) {
		require.Error(t, err)
		require.Equal(t, 2, strings.Count(out, "Stuck transactions will be found."), out)
		require.Regexp(t, `(?s)== away ==\n[^\n]*connection refused.*: away: cannot reach the cluster\n$`, out)
	})
	run("check one", []string{"check", "--cluster=calm"}, func(t *testing.T, out string, err error) {
		require.NoError(t, err, out)
		require.Regexp(t, `(?s)^== calm ==\n.*in cluster "long"`, out)
	})
	run("list all", []string{"list"}, func(t *testing.T, out string, err error) {
		require.Error(t, err)
		require.Regexp(t, `^Cannot see away: .*refused\nCLUSTER +APPLICATION.*\nurgent +short .*\ncalm +long .*\n.*away: cannot reach the cluster\n$`, out)
	})
	run("list one", []string{"list", "--cluster=calm", "--output=json"}, func(t *testing.T, out string, err error) {
		require.NoError(t, err, out)
		var listed struct{ Transactions []row }
		require.NoError(t, json.Unmarshal([]byte(out), &listed))
		require.Len(t, listed.Transactions, 1)
		require.Equal(t, "calm", listed.Transactions[0].Cluster)
	})
}
