//go:build bench

// Package bench compares whole processes, scraped in turn over HTTP with gzip. It reads Linux's /proc.
package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// A minute at the shipped interval takes in each slow cadence once: two metadata refreshes and one audit.
const rounds = 12

type contender struct {
	name, addr string
	process    *proctest.Process

	walls            []time.Duration
	cpu, brokerCPU   time.Duration
	requests, series int
}

// subject is the cluster under measurement. Either meter may be nil.
type subject struct {
	*kafkatest.Stage
	requests func() map[string]int
	brokers  []*kafkatest.Node
	// heavy leaves out kafka_exporter, whose scrape would take many intervals.
	heavy bool
}

func startContenders(t *testing.T, s subject) []*contender {
	own := exportertest.Start(t, "--kafka.server="+s.Servers())
	contenders := []*contender{{name: "kafka_txn_exporter", addr: own.Addr, process: own.Process}}
	if binary := os.Getenv("KMINION"); binary != "" {
		addr := proctest.FreeAddr(t)
		host, port, _ := net.SplitHostPort(addr)
		cmd := exec.Command(binary)
		cmd.Env = []string{
			"KAFKA_BROKERS=" + s.Servers(), "EXPORTER_HOST=" + host, "EXPORTER_PORT=" + port, "MINION_LOGDIRS_ENABLED=false",
			"MINION_TOPICS_GRANULARITY=topic", "MINION_CONSUMERGROUPS_GRANULARITY=topic",
		}
		process := proctest.Start(t, cmd)
		process.Await(func() error { return proctest.Listening(addr) })
		contenders = append(contenders, &contender{name: "kminion", addr: addr, process: process})
	}
	if binary := os.Getenv("KAFKA_EXPORTER"); binary != "" && !s.heavy {
		peer := exportertest.StartBinary(t, binary, "--kafka.server="+s.Addrs[0])
		contenders = append(contenders, &contender{name: "kafka_exporter", addr: peer.Addr, process: peer.Process})
	}
	return contenders
}

// compare scrapes the contenders in turn, and prints the cost of a scrape.
func compare(t *testing.T, s subject) {
	interval, err := time.ParseDuration(cmp.Or(os.Getenv("BENCH_INTERVAL"), "5s"))
	require.NoError(t, err)
	contenders := startContenders(t, s)
	for range 3 {
		for _, c := range contenders {
			c.scrape(t, s)
		}
	}
	for _, c := range contenders {
		*c = contender{name: c.name, addr: c.addr, process: c.process, cpu: -cpuOf(t, c.process)}
	}
	for range rounds {
		next := time.Now().Add(interval)
		for _, c := range contenders {
			c.scrape(t, s)
			time.Sleep(interval / 20) // for its garbage collector to finish
		}
		time.Sleep(time.Until(next))
	}

	var report strings.Builder
	table := tabwriter.NewWriter(&report, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tmean ms\tmedian ms\tCPU ms\tpeak MiB\trequests\tbroker CPU ms\tseries\t")
	for _, c := range contenders {
		c.cpu += cpuOf(t, c.process)
		var wall time.Duration
		for _, one := range c.walls {
			wall += one
		}
		slices.Sort(c.walls)
		status, err := proc(t, c.process).NewStatus()
		require.NoError(t, err)
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.1f\t%d\t%.0f\t%d\t\n", c.name, ms(wall/rounds), ms(c.walls[rounds/2]),
			ms(c.cpu/rounds), float64(status.VmHWM)/(1<<20), c.requests/rounds, ms(c.brokerCPU/rounds), c.series)
	}
	require.NoError(t, table.Flush())
	t.Log("\n" + report.String())
	require.NotContains(t, contenders[0].process.Output(), "Cannot see", "a scrape that fails is cheap, and counts for nothing")
}

func (c *contender) scrape(t *testing.T, s subject) {
	brokerCPU := func() (total time.Duration) {
		for _, broker := range s.brokers {
			total += cpuOf(t, broker.Process)
		}
		return total
	}
	if s.requests != nil {
		s.requests()
	}
	req, err := http.NewRequest(http.MethodGet, "http://"+c.addr+"/metrics", nil)
	require.NoError(t, err)
	req.Header.Set("Accept-Encoding", "gzip")

	c.brokerCPU -= brokerCPU()
	start := time.Now()
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	compressed, err := io.ReadAll(resp.Body)
	c.walls = append(c.walls, time.Since(start))
	c.brokerCPU += brokerCPU()
	if s.requests != nil {
		c.requests += kafkatest.Total(s.requests())
	}

	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, c.name)
	unzip, err := gzip.NewReader(bytes.NewReader(compressed))
	require.NoError(t, err)
	page, err := io.ReadAll(unzip)
	require.NoError(t, err)
	c.series = bytes.Count(page, []byte("\n")) - bytes.Count(page, []byte("\n#")) - 1
}

func proc(t *testing.T, process *proctest.Process) procfs.Proc {
	p, err := procfs.NewProc(process.PID())
	require.NoError(t, err)
	return p
}

// cpuOf sums the scheduler's count for each thread, which is finer than the 10 ms ticks of stat.
func cpuOf(t *testing.T, process *proctest.Process) (total time.Duration) {
	threads, err := procfs.AllThreads(process.PID())
	require.NoError(t, err)
	for _, thread := range threads {
		if stat, err := thread.Schedstat(); err == nil { // It may just have ended.
			total += time.Duration(stat.RunningNanoseconds)
		}
	}
	return total
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }
