package engine

import (
	"slices"
	"time"
)

const (
	// assumedInterval stands in until there have been two scrapes.
	assumedInterval = 5 * time.Second
	gapsKept        = 8
)

// cadence measures the time between scrapes.
type cadence struct {
	last time.Time
	gaps []time.Duration
}

func (c *cadence) record(now time.Time) {
	if !c.last.IsZero() {
		c.gaps = append(c.gaps[max(len(c.gaps)+1-gapsKept, 0):], now.Sub(c.last))
	}
	c.last = now
}

// interval is the upper quartile, which ignores both one outage and a second Prometheus' scrapes in between.
func (c *cadence) interval() time.Duration {
	if len(c.gaps) == 0 {
		return assumedInterval
	}
	return slices.Sorted(slices.Values(c.gaps))[(len(c.gaps)-1)*3/4]
}
