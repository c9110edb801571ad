package engine

import (
	"slices"
	"time"
)

const (
	// assumedInterval stands in until there have been two scrapes.
	assumedInterval = 5 * time.Second
	scrapesKept     = 8
	// scrapesForUsual keeps one odd scrape from setting the usual timeout.
	scrapesForUsual = 3
)

// cadence measures the latest scrapes.
type cadence struct {
	last           time.Time
	gaps, timeouts []time.Duration
}

func (c *cadence) record(timeout time.Duration) {
	keep := func(all []time.Duration, next time.Duration) []time.Duration {
		return append(all[max(len(all)+1-scrapesKept, 0):], next)
	}
	if !c.last.IsZero() {
		c.gaps = keep(c.gaps, time.Since(c.last))
	}
	c.last, c.timeouts = time.Now(), keep(c.timeouts, timeout)
}

// timeout is the median.
func (c *cadence) timeout() (usual time.Duration, known bool) {
	if len(c.timeouts) < scrapesForUsual {
		return 0, false
	}
	return slices.Sorted(slices.Values(c.timeouts))[len(c.timeouts)/2], true
}

// interval is the upper quartile, which ignores both one outage and a second Prometheus' scrapes in between.
func (c *cadence) interval() time.Duration {
	if len(c.gaps) == 0 {
		return assumedInterval
	}
	return slices.Sorted(slices.Values(c.gaps))[(len(c.gaps)-1)*3/4]
}
