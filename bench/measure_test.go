//go:build bench

// Package bench compares whole processes, scraped in turn over HTTP with gzip. It reads Linux's /proc.
package bench

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

// measuredFor takes in each slow cadence.
const measuredFor = time.Minute

type contender struct {
	name    string
	process *proctest.Process
	scrape  func()
	page    *bytes.Buffer // the last one, compressed
	totals
}

type totals struct {
	walls          []time.Duration
	cpu, brokerCPU time.Duration
	requests       int
}

// subject is the cluster under measurement. Either meter may be nil.
type subject struct {
	*kafkatest.Stage
	requests func() map[string]int
	brokers  []*kafkatest.Node
	// heavy leaves out kafka_exporter, whose scrape would take many intervals.
	heavy bool
	// settling is how long the contenders are scraped before that counts for anything but memory.
	settling time.Duration
}

func startContenders(t *testing.T, s subject) []*contender {
	exporter := uncached(t, exportertest.Binary(t))
	own := exportertest.StartBinary(t, exporter, "--kafka.server="+s.Servers())
	contenders := []*contender{scraped(t, "kafka_txn_exporter", own.Addr, own.Process)}
	if binary := os.Getenv("KMINION"); binary != "" {
		addr := proctest.FreeAddr(t)
		host, port, _ := net.SplitHostPort(addr)
		cmd := exec.Command(uncached(t, binary))
		cmd.Env = []string{
			"KAFKA_BROKERS=" + s.Servers(), "EXPORTER_HOST=" + host, "EXPORTER_PORT=" + port, "MINION_LOGDIRS_ENABLED=false",
			"MINION_TOPICS_GRANULARITY=topic", "MINION_CONSUMERGROUPS_GRANULARITY=topic",
		}
		process := proctest.Start(t, cmd)
		process.Await(func() error { return proctest.Listening(addr) })
		contenders = append(contenders, scraped(t, "kminion", addr, process))
	}
	if binary := os.Getenv("KAFKA_EXPORTER"); binary != "" && !s.heavy {
		peer := exportertest.StartBinary(t, uncached(t, binary), "--kafka.server="+s.Addrs[0])
		contenders = append(contenders, scraped(t, "kafka_exporter", peer.Addr, peer.Process))
	}
	idle := exportertest.StartBinary(t, exporter, "--kafka.server="+proctest.FreeAddr(t)) // The floors' memory is this exporter's with nothing to watch.
	idle.Scrape()
	oneRead, neededReads := floors(t, s)
	return append(contenders,
		&contender{name: "one ListOffsets", scrape: oneRead, process: idle.Process}, &contender{name: "the needed reads", scrape: neededReads, process: idle.Process})
}

// uncached is a copy of a program that is not in the page cache, as after a boot. How much of a
// cached one becomes resident depends on the size of the writes that made it.
func uncached(t *testing.T, program string) string {
	content, err := os.ReadFile(program)
	require.NoError(t, err)
	file, err := os.OpenFile(filepath.Join(t.TempDir(), filepath.Base(program)), os.O_CREATE|os.O_WRONLY, 0o755)
	require.NoError(t, err)
	_, err = file.Write(content)
	require.NoError(t, errors.Join(err, file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()))
	return file.Name()
}

func interval(t *testing.T) time.Duration {
	interval, err := time.ParseDuration(cmp.Or(os.Getenv("BENCH_INTERVAL"), "5s"))
	require.NoError(t, err)
	return interval
}

func scraped(t *testing.T, name, addr string, process *proctest.Process) *contender {
	req, err := http.NewRequest(http.MethodGet, "http://"+addr+"/metrics", nil)
	require.NoError(t, err)
	req.Header.Set("Accept-Encoding", "gzip")
	page := &bytes.Buffer{}
	return &contender{name: name, process: process, page: page, scrape: func() {
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		page.Reset()
		_, err = page.ReadFrom(resp.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, resp.StatusCode, name)
	}}
}

// warm has the brokers compile what the contenders ask of them.
func warm(t *testing.T, s subject) {
	for _, c := range startContenders(t, s) {
		for range 60 {
			c.scrape()
		}
	}
}

// compare scrapes the contenders in turn, and prints the cost of a scrape.
func compare(t *testing.T, s subject) {
	contenders := startContenders(t, s)
	var load totals // between scrapes
	round := func(interval time.Duration) {
		next := time.Now().Add(interval)
		for n := range contenders {
			c := contenders[(len(load.walls)+n)%len(contenders)] // The first after a pause finds the caches cold, so they take turns.
			c.add(t, s, c.scrape)
			time.Sleep(interval / 20) // for its garbage collector to finish
		}
		load.add(t, s, func() { time.Sleep(time.Until(next)) })
	}
	for range 3 {
		round(0)
	}
	for range s.settling / interval(t) {
		round(interval(t))
	}
	load = totals{}
	for _, c := range contenders {
		c.totals = totals{cpu: -cpuOf(t, c.process)}
	}
	rounds, before := measuredFor/interval(t), machineCPU(t)
	for range rounds {
		round(interval(t))
	}

	var report strings.Builder
	table := tabwriter.NewWriter(&report, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tmean ms\tmedian ms\tCPU ms\tpeak MiB\trequests\tbroker CPU ms\tseries\t")
	for _, c := range contenders {
		slices.Sort(c.walls)
		net := ms(c.brokerCPU) - ms(load.brokerCPU)*ms(c.wall())/ms(load.wall())
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.1f\t%d\t%.1f\t%d\t\n", c.name, ms(c.wall()/rounds), ms(c.walls[rounds/2]),
			ms((c.cpu+cpuOf(t, c.process))/rounds), peakMiB(t, c.process), c.requests/int(rounds), net/float64(rounds), c.series(t))
	}
	require.NoError(t, table.Flush())
	fmt.Fprintf(&report, "The host withheld %.0f%% of the CPU time that this machine wanted.", 100*stolenShare(before, machineCPU(t)))
	t.Log("\n" + report.String())
	require.NotContains(t, contenders[0].process.Output(), "Cannot see", "a scrape that fails is cheap, and counts for nothing")
}

// add measures one piece of work.
func (sum *totals) add(t *testing.T, s subject, work func()) {
	brokerCPU := func() (total time.Duration) {
		for _, broker := range s.brokers {
			total += cpuOf(t, broker.Process)
		}
		return total
	}
	if s.requests != nil {
		s.requests()
	}
	sum.brokerCPU -= brokerCPU()
	start := time.Now()
	work()
	sum.walls = append(sum.walls, time.Since(start))
	sum.brokerCPU += brokerCPU()
	if s.requests != nil {
		sum.requests += kafkatest.Total(s.requests())
	}
}

func (sum *totals) wall() (wall time.Duration) {
	for _, one := range sum.walls {
		wall += one
	}
	return wall
}

func (c *contender) series(t *testing.T) int {
	if c.page == nil {
		return 0
	}
	unzip, err := gzip.NewReader(c.page)
	require.NoError(t, err)
	page, err := io.ReadAll(unzip)
	require.NoError(t, err)
	return bytes.Count(page, []byte("\n")) - bytes.Count(page, []byte("\n#")) - 1
}

func peakMiB(t *testing.T, process *proctest.Process) float64 {
	p, err := procfs.NewProc(process.PID())
	require.NoError(t, err)
	status, err := p.NewStatus()
	require.NoError(t, err)
	return float64(status.VmHWM) / (1 << 20)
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

func machineCPU(t *testing.T) procfs.CPUStat {
	proc, err := procfs.NewDefaultFS()
	require.NoError(t, err)
	stat, err := proc.Stat()
	require.NoError(t, err)
	return stat.CPUTotal
}

// stolenShare shows a busy host, which delays each wake-up of a virtual machine and so distorts wall times.
func stolenShare(before, after procfs.CPUStat) float64 {
	wanted := func(s procfs.CPUStat) float64 { return s.User + s.Nice + s.System + s.IRQ + s.SoftIRQ + s.Steal }
	return (after.Steal - before.Steal) / (wanted(after) - wanted(before))
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }
