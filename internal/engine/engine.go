// Package engine watches one cluster: it runs one collection at a time, and publishes each as a report.
package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-kit/log"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/probe"
)

// leastTimeout is the shortest that a real scraper has. One below it sets no pace.
const leastTimeout = 500 * time.Millisecond

// ErrNoReport means that no collection ended within the scraper's time.
var ErrNoReport = errors.New("no collection ended within this scrape's timeout")

// ErrClosed means that the cluster is no longer watched.
var ErrClosed = errors.New("this cluster's settings were just reloaded")

// Options are all that differs from one cluster to the next.
type Options struct {
	Probe     probe.Options
	Diagnosis diagnosis.Options
	// Timeout is the longest time for a collection.
	Timeout time.Duration
}

// Scrape is one caller's wish for a report.
type Scrape struct {
	// Timeout is how long the caller can wait. Zero leaves that to Options.Timeout.
	Timeout time.Duration
	// Scheduled is false for a person's scrape, which says nothing about the interval.
	Scheduled bool
}

// Engine is safe for concurrent use.
type Engine struct {
	timeout time.Duration
	watcher *watcher // belongs to the running collection

	mu             sync.Mutex
	all, scheduled cadence
	running, last  *collection
	closed         bool
}

// collection belongs to no scraper, so one that hangs up does not spoil it.
type collection struct {
	done   chan struct{}
	report *diagnosis.Report
	ended  time.Time
}

// New connects to nothing yet.
func New(opts Options, logger log.Logger) *Engine {
	return &Engine{timeout: opts.Timeout, watcher: newWatcher(opts, logger)}
}

// Report starts a collection, or joins the one that runs. A scraper's timeout binds only its own wait.
func (e *Engine) Report(ctx context.Context, scrape Scrape) (*diagnosis.Report, error) {
	arrived := time.Now()
	if scrape.Timeout <= 0 || scrape.Timeout > e.timeout {
		scrape.Timeout = e.timeout
	}
	// A collection that uses all of its time needs a moment more to end.
	ctx, cancel := context.WithTimeout(ctx, scrape.Timeout+min(scrape.Timeout/10, 200*time.Millisecond))
	defer cancel()
	c, err := e.join(scrape)
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return e.recentReport(arrived)
	case <-c.done:
		return c.report, nil
	}
}

// Close drops the connections. A collection that is running ends first, and its scrapers get their report.
func (e *Engine) Close() {
	e.mu.Lock()
	running := e.running
	e.closed = true
	e.mu.Unlock()
	if running != nil {
		<-running.done
	}
	e.watcher.probe.Close()
}

func (e *Engine) join(scrape Scrape) (*collection, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, ErrClosed
	}
	scrape.Scheduled = scrape.Scheduled && scrape.Timeout >= leastTimeout
	if e.all.record(scrape.Timeout); scrape.Scheduled {
		e.scheduled.record(scrape.Timeout)
	}
	if e.running == nil {
		e.running = &collection{done: make(chan struct{})}
		go e.run(e.running, e.timeFor(scrape), e.interval())
	}
	return e.running, nil
}

// timeFor gives every collection the time that Prometheus usually has, because Prometheus may join it, and what
// it fails to read is remembered. So neither a hasty scraper nor a patient person changes what others see.
func (e *Engine) timeFor(scrape Scrape) time.Duration {
	usual, known := e.scheduled.timeout()
	switch {
	case scrape.Scheduled:
		return max(scrape.Timeout, usual)
	case known:
		return usual
	default:
		return e.timeout
	}
}

// interval goes by all scrapes only as long as none was scheduled.
func (e *Engine) interval() time.Duration {
	if e.scheduled.last.IsZero() {
		return e.all.interval()
	}
	return e.scheduled.interval()
}

func (e *Engine) run(c *collection, within, interval time.Duration) {
	c.report = e.watcher.collect(within, interval)
	c.ended = time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running, e.last = nil, c
	close(c.done)
}

// recentReport answers a scraper that cannot wait for the running collection. An old report could pass for health.
func (e *Engine) recentReport(arrived time.Time) (*diagnosis.Report, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.last == nil || arrived.Sub(e.last.ended) > e.timeout {
		return nil, ErrNoReport
	}
	return e.last.report, nil
}
