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

// leastTime is given to a collection however impatient its scraper is, because what it fails to read is remembered.
const leastTime = time.Second

// ErrNoReport means that no collection ended within the scraper's time.
var ErrNoReport = errors.New("no collection ended within this scrape's timeout")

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
}

// collection belongs to no scraper, so one that hangs up does not spoil it.
type collection struct {
	allowed time.Duration
	done    chan struct{}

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
	deadline := arrived.Add(scrape.Timeout)
	e.record(scrape)

	// A collection that uses all of its time needs a moment more to end.
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(min(scrape.Timeout/10, 200*time.Millisecond)))
	defer cancel()
	for {
		c := e.join(time.Until(deadline))
		select {
		case <-ctx.Done():
			return e.recentReport(arrived)
		case <-c.done:
		}
		// What a hastier scraper's collection failed to read, one with more time may not.
		if !c.report.Coverage.Failed() || time.Until(deadline) <= c.allowed {
			return c.report, nil
		}
	}
}

func (e *Engine) record(scrape Scrape) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.all.record(time.Now()); scrape.Scheduled {
		e.scheduled.record(time.Now())
	}
}

// interval goes by all scrapes only as long as no scraper has said that it is scheduled.
func (e *Engine) interval() time.Duration {
	if e.scheduled.last.IsZero() {
		return e.all.interval()
	}
	return e.scheduled.interval()
}

func (e *Engine) join(timeLeft time.Duration) *collection {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running == nil {
		e.running = &collection{allowed: min(max(timeLeft, leastTime), e.timeout), done: make(chan struct{})}
		go e.run(e.running, e.interval())
	}
	return e.running
}

func (e *Engine) run(c *collection, interval time.Duration) {
	c.report = e.watcher.collect(c.allowed, interval)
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
