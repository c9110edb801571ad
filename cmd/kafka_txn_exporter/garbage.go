package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/time/rate"
)

// gcPercent is half of Go's default. A scrape makes little garbage, so that costs little CPU.
const gcPercent = 50

func setGCPercent() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// betweenScrapes is under the shipped scrape interval. It keeps many clusters or scrapers from each causing a cycle.
var betweenScrapes = rate.Sometimes{Interval: 3 * time.Second}

// collectGarbage is for the pause after a scrape. Only scrapes allocate, so the runtime would run every cycle inside one.
func collectGarbage() { betweenScrapes.Do(runtime.GC) }
