package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// gcPercent is half of Go's default. A scrape makes little garbage, so that costs little CPU.
const gcPercent = 50

func setGCPercent() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

var betweenScrapes chore

// collectGarbage is for the pause after a scrape. Only scrapes allocate, so the runtime would run every cycle inside one.
func collectGarbage() { betweenScrapes.doUnlessResting(runtime.GC) }

// restFactor keeps a chore to 0.25% of the time, however large the heap and however many the scrapes.
const restFactor = 400

// chore is work that may be left out.
type chore struct{ busy sync.Mutex }

func (c *chore) doUnlessResting(work func()) {
	if c.busy.TryLock() {
		start := time.Now()
		work()
		time.AfterFunc(restFactor*time.Since(start), c.busy.Unlock)
	}
}
