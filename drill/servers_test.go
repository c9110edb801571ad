//go:build drill

package drill

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

// ruler starts what scrapes the exporters and evaluates the rules. It returns the address for queries.
type ruler func(t *testing.T, files config, alertmanagers []string) (addr string)

func startPrometheus(t *testing.T, files config, alertmanagers []string) string {
	files.sendAlertsTo(alertmanagers)
	return serve(t, "prometheus", "--web.listen-address", "--config.file="+files.path("prometheus.yml"), "--storage.tsdb.path="+t.TempDir())
}

// startVictoriaMetrics leaves every timing at its default.
func startVictoriaMetrics(t *testing.T, files config, alertmanagers []string) string {
	// The scraper must skip the keys of prometheus.yml that are vmalert's business.
	addr := serve(t, "victoria-metrics", "-httpListenAddr", "-storageDataPath="+t.TempDir(),
		"-promscrape.config="+files.path("prometheus.yml"), "-promscrape.config.strictParse=false")
	serve(t, "vmalert", "-httpListenAddr", "-rule="+files.path("*.rules.yml"), "-notifier.url=http://"+strings.Join(alertmanagers, ",http://"),
		"-datasource.url=http://"+addr, "-remoteWrite.url=http://"+addr, "-remoteRead.url=http://"+addr)
	return addr
}

// startAlertmanagers starts one, or a cluster of several, that notify r.
func startAlertmanagers(t *testing.T, count int, r *receiver, flags ...string) (addrs []string) {
	files := copyShippedConfig(t)
	files.notify(r)
	for range count {
		gossip := ""
		if count > 1 {
			gossip = proctest.FreeAddr(t)
		}
		addrs = append(addrs, serve(t, "alertmanager", "--web.listen-address", append(flags,
			"--config.file="+files.path("alertmanager.yml"), "--storage.path="+t.TempDir(), "--cluster.listen-address="+gossip)...))
		flags = append(flags, "--cluster.peer="+gossip)
	}
	if count > 1 {
		for _, addr := range addrs {
			proctest.Eventually(t, patience, func() error { return settled(addr, count) })
		}
	}
	return addrs
}

func settled(addr string, members int) error {
	status, err := get("http://" + addr + "/api/v2/status")
	if err == nil && (!strings.Contains(status, `"status":"ready"`) || strings.Count(status, `"address":`) != members) {
		return fmt.Errorf("the cluster has not settled at %s", addr)
	}
	return err
}

// troubles are how these servers log a rule or a template that does not work.
var troubles = []string{
	"Evaluating rule failed", "Expanding alert template failed", "Notify for alerts failed", "\terror\t",
}

// serve runs a tool on loopback until the test ends, and returns its address once it is ready.
func serve(t *testing.T, tool, addressFlag string, args ...string) string {
	addr := proctest.FreeAddr(t)
	server := proctest.Start(t, exec.Command(proctest.Tool(t, tool), append(args, addressFlag+"="+addr)...))
	server.Await(func() error {
		_, err := get("http://" + addr + "/-/ready")
		return err
	})
	t.Cleanup(func() {
		for line := range strings.Lines(server.Output()) {
			for _, trouble := range troubles {
				require.NotContains(t, line, trouble, tool)
			}
		}
		// Rules that write the same series clash at every evaluation. A busy Prometheus
		// causes a stray clash too, when it evaluates one timestamp twice after missing one.
		require.LessOrEqual(t, strings.Count(server.Output(), "Error on ingesting"), 5, tool)
	})
	return addr
}

func get(url string) (string, error) {
	resp, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", url, resp.Status)
	}
	return string(body), err
}
