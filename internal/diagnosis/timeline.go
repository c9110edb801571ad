package diagnosis

import (
	"math"
	"slices"
	"sort"
	"time"
)

const (
	// Neighbouring spans merge while they cover at most 1/coarseness of their age,
	// so maxSpans reach back for months and an age is never off by more than that share.
	coarseness = 5
	maxSpans   = 128
	mergeEvery = 16
)

// instant is a time in little space: there is one per consumed partition, and two per span.
type instant time.Duration

// timeline is when a partition's offsets appeared, as far back as some group has yet to read.
type timeline struct {
	started bool
	base    int64 // offsets below it had appeared by baseAt
	baseAt  instant
	spans   []span
	seenAt  instant
	needed  int64 // the lowest offset that a group has yet to read
}

// span says that the offsets from the previous span's end up to end appeared between from and to.
type span struct {
	end      int64
	from, to instant
}

// end is the last high watermark seen.
func (t *timeline) end() int64 {
	if len(t.spans) == 0 {
		return t.base
	}
	return t.spans[len(t.spans)-1].end
}

// record takes in a high watermark, and drops what no group needed in the last collection.
func (t *timeline) record(hw int64, now instant) {
	if !t.started {
		*t = timeline{started: true, base: hw, baseAt: now}
	}
	if len(t.spans) > 0 && t.spans[0].end <= t.needed {
		t.drop(t.spanOf(t.needed))
	}
	if hw > t.end() {
		t.spans = append(t.spans, span{end: hw, from: t.seenAt, to: now})
		if len(t.spans)%mergeEvery == 0 {
			t.merge(now)
		}
	}
	t.seenAt, t.needed = now, math.MaxInt64
}

// spanOf is the position of the span that an offset appeared in, or len(t.spans).
func (t *timeline) spanOf(offset int64) int {
	return sort.Search(len(t.spans), func(n int) bool { return t.spans[n].end > offset })
}

func (t *timeline) drop(oldest int) {
	t.base, t.baseAt = t.spans[oldest-1].end, t.spans[oldest-1].to
	t.spans = slices.Delete(t.spans, 0, oldest)
}

func (t *timeline) merge(now instant) {
	merged := t.spans[:1]
	for _, next := range t.spans[1:] {
		if last := &merged[len(merged)-1]; (next.to-last.from)*coarseness <= now-next.to {
			last.end, last.to = next.end, next.to
		} else {
			merged = append(merged, next)
		}
	}
	if t.spans = merged; len(merged) >= maxSpans {
		t.drop(1)
	}
}

// age is how long ago the record at an offset appeared, or at least did.
func (t *timeline) age(offset int64, now instant) (age time.Duration, atLeast bool) {
	if offset < t.base {
		return time.Duration(now - t.baseAt), true
	}
	n := t.spanOf(offset)
	if n == len(t.spans) {
		return 0, false
	}
	s, start := t.spans[n], t.base
	if n > 0 {
		start = t.spans[n-1].end
	}
	appeared := s.from + instant(float64(s.to-s.from)*float64(offset+1-start)/float64(s.end-start))
	return time.Duration(max(now-appeared, 0)), false
}
