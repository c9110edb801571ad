//go:build drill

// Package drill follows an incident from the producer to the receiver: through Kafka,
// the exporter, and real Prometheus and Alertmanager on the shipped files.
package drill

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// lane is one cluster as Prometheus sees it. Lanes share a Kafka, but watch only the
// topics and groups that start with their name, so their notifications stay apart.
type lane struct {
	name     string
	replicas int
	// shards override the topic filter. Each has exporters of its own.
	shards []string
	// connect overrides the connection flags.
	connect []string
}

type stackOptions struct {
	lanes []lane
	// edits are further pairs of old and new text in prometheus.yml.
	edits []string
	// userRules is a rule group's list of rules, as a user would add it.
	userRules string
}

type stack struct {
	*receiver
	exporters      map[string][]*exportertest.Exporter
	prometheus     prometheus.API
	prometheusAddr string
}

func startStack(t *testing.T, kafka *kafkatest.Stage, opts stackOptions) *stack {
	s := &stack{receiver: startReceiver(t), exporters: map[string][]*exportertest.Exporter{}}
	var targets strings.Builder
	exporters := 0
	for _, l := range opts.lanes {
		own := "^" + l.name + `($|\.)`
		if l.shards == nil {
			l.shards = []string{own}
		}
		if l.connect == nil {
			l.connect = []string{"--kafka.server=" + kafka.Servers()}
		}
		var addrs []string
		for _, topics := range slices.Repeat(l.shards, max(l.replicas, 1)) {
			exporter := exportertest.Start(t, append([]string{"--topic.filter=" + topics, "--group.filter=" + own}, l.connect...)...)
			s.exporters[l.name], addrs = append(s.exporters[l.name], exporter), append(addrs, `"`+exporter.Addr+`"`)
		}
		exporters += len(addrs)
		fmt.Fprintf(&targets, "      - {targets: [%s], labels: {cluster: %s}}\n", strings.Join(addrs, ", "), l.name)
	}

	dir, promAddr, amAddr := t.TempDir(), proctest.FreeAddr(t), proctest.FreeAddr(t)
	require.NoError(t, os.CopyFS(dir, os.DirFS(proctest.RepoPath("alerts"))))
	const shippedTarget = "      - targets: [\"localhost:10078\"]\n        labels:\n          cluster: kafka\n"
	edit(t, filepath.Join(dir, "prometheus.yml"), append(opts.edits, shippedTarget, targets.String(), "localhost:9093", amAddr)...)
	edit(t, filepath.Join(dir, "alertmanager.yml"), "http://localhost:5001", s.url)
	if opts.userRules != "" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "user.rules.yml"), []byte("groups: [{name: user, interval: 1s, rules: "+opts.userRules+"}]"), 0o600))
	}
	serve(t, "alertmanager", amAddr, "--config.file="+filepath.Join(dir, "alertmanager.yml"), "--storage.path="+t.TempDir(), "--cluster.listen-address=")
	serve(t, "prometheus", promAddr, "--config.file="+filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path="+t.TempDir())

	client, err := api.NewClient(api.Config{Address: "http://" + promAddr})
	require.NoError(t, err)
	s.prometheus, s.prometheusAddr = prometheus.NewAPI(client), promAddr
	s.await(t, time.Minute, fmt.Sprintf("count(count_over_time(kafka_txn_up[1m]) > 1) == %d", exporters))
	return s
}

func edit(t *testing.T, path string, pairs ...string) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, string(content), pairs[i])
	}
	require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer(pairs...).Replace(string(content))), 0o600))
}

func serve(t *testing.T, tool, addr string, args ...string) {
	server := proctest.Start(t, exec.Command(proctest.Tool(t, tool), append(args, "--web.listen-address="+addr)...))
	server.Await(func() error {
		resp, err := http.Get("http://" + addr + "/-/ready")
		if err != nil {
			return err
		}
		if resp.Body.Close(); resp.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", tool, resp.Status)
		}
		return nil
	})
	t.Cleanup(func() {
		for _, trouble := range []string{"Evaluating rule failed", "Expanding alert template failed", "Error on ingesting"} {
			require.NotContains(t, server.Output(), trouble)
		}
	})
}

func (s *stack) query(t testing.TB, expr string) model.Vector {
	t.Helper()
	result, _, _, err := s.prometheus.Query(context.Background(), expr, time.Time{})
	require.NoError(t, err, expr)
	return result.(model.Vector)
}

// await waits until an expression has a result.
func (s *stack) await(t testing.TB, within time.Duration, expr string) {
	t.Helper()
	proctest.Eventually(t, within, func() error {
		if len(s.query(t, expr)) == 0 {
			time.Sleep(400 * time.Millisecond)
			return fmt.Errorf("no result for %s", expr)
		}
		return nil
	})
}

// awaitCalm waits until a lane has no alert above severity info.
func (s *stack) awaitCalm(t testing.TB, lane string) {
	t.Helper()
	s.await(t, time.Minute, fmt.Sprintf(`absent(ALERTS{cluster=%q, severity!="info", alertstate="firing"})`, lane))
}

// fired lists the alerts above severity info that have fired in a lane, inhibited or not.
func (s *stack) fired(t testing.TB, lane string) (names []string) {
	for _, sample := range s.query(t, fmt.Sprintf(`group by (alertname) (last_over_time(ALERTS{cluster=%q, severity=~"warning|critical", alertstate="firing"}[1h]))`, lane)) {
		names = append(names, string(sample.Metric["alertname"]))
	}
	return names
}
