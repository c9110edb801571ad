// Package exportertest runs the real binary and reads its page.
package exportertest

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

// Exporter is a running kafka_txn_exporter.
type Exporter struct {
	*proctest.Process
	Addr string

	t    testing.TB
	cmd  []string
	path string
}

// Binary is the program under test: the one that EXPORTER names, or else a fresh build.
// That has the race detector if the test has.
func Binary(t testing.TB) string {
	if named := os.Getenv("EXPORTER"); named != "" {
		return named
	}
	race := "race=" + strconv.FormatBool(raceDetector)
	path := proctest.RepoPath("bin", "test", race, "kafka_txn_exporter")
	proctest.RunOnce(t, "go", "-C", proctest.RepoPath(), "build", "-"+race, "-o", path, "./cmd/kafka_txn_exporter")
	return path
}

// Start runs the exporter on loopback until the test ends.
func Start(t testing.TB, args ...string) *Exporter {
	t.Helper()
	return StartBinary(t, Binary(t), args...)
}

// StartBinary is Start for another build, or for a peer that takes the same address flag.
func StartBinary(t testing.TB, binary string, args ...string) *Exporter {
	t.Helper()
	e := &Exporter{t: t, Addr: proctest.FreeAddr(t), path: "/metrics"}
	e.cmd = append([]string{binary, "--web.listen-address=" + e.Addr}, args...)
	e.Restart()
	return e
}

// Restart starts the exporter again at the same address, after Stop or Kill.
func (e *Exporter) Restart() {
	e.t.Helper()
	process := proctest.Start(e.t, exec.Command(e.cmd[0], e.cmd[1:]...))
	e.Process = process
	e.t.Cleanup(func() { require.NotContains(e.t, process.Output(), "DATA RACE") })
	e.Await(func() error { return proctest.Listening(e.Addr) })
}

// Cluster is the same process, scraped for one cluster of its clusters file.
func (e *Exporter) Cluster(name string) *Exporter {
	view := *e
	view.path = "/probe?target=" + url.QueryEscape(name)
	return &view
}

var reloadLine = regexp.MustCompile(`msg="?Reload.*`)

// Reload sends SIGHUP, and returns the line that the exporter logs in answer.
func (e *Exporter) Reload() (line string) {
	e.t.Helper()
	before := len(e.Output())
	require.NoError(e.t, syscall.Kill(e.PID(), syscall.SIGHUP))
	e.Await(func() error {
		if line = reloadLine.FindString(e.Output()[before:]); line == "" {
			return errors.New("no word of the reload")
		}
		return nil
	})
	return line
}

// Get returns the status and the body at a path.
func (e *Exporter) Get(path string) (int, string) {
	e.t.Helper()
	resp, err := http.Get("http://" + e.Addr + path)
	require.NoError(e.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(e.t, err)
	return resp.StatusCode, string(body)
}

// Scrape reads the page as Prometheus does with the shipped timeout.
func (e *Exporter) Scrape() Page {
	e.t.Helper()
	req, err := http.NewRequest(http.MethodGet, "http://"+e.Addr+e.path, nil)
	require.NoError(e.t, err)
	req.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "4")
	resp, err := (&http.Client{Timeout: 4 * time.Second}).Do(req)
	require.NoError(e.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(e.t, err)
	require.Equal(e.t, http.StatusOK, resp.StatusCode, "%s", text)
	return Parse(e.t, string(text))
}

// Until scrapes until the page satisfies done, and returns that page.
func (e *Exporter) Until(within time.Duration, done func(Page) bool) Page {
	e.t.Helper()
	deadline := time.Now().Add(within)
	for {
		page := e.Scrape()
		if done(page) {
			return page
		}
		require.True(e.t, time.Now().Before(deadline), "not within %s; the last page:\n%s", within, page)
		time.Sleep(250 * time.Millisecond)
	}
}

// For scrapes for a while, and has each page checked.
func (e *Exporter) For(period time.Duration, check func(Page)) {
	e.t.Helper()
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		check(e.Scrape())
	}
}

// UntilSeries scrapes until the page has such a series.
func (e *Exporter) UntilSeries(name string, labels ...string) Page {
	e.t.Helper()
	return e.Until(45*time.Second, func(p Page) bool { return p.Has(name, labels...) })
}

// UntilGone scrapes until the page has no such series.
func (e *Exporter) UntilGone(name string, labels ...string) Page {
	e.t.Helper()
	return e.Until(45*time.Second, func(p Page) bool { return !p.Has(name, labels...) })
}
