package probe

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type logEntry struct {
	stamp  int64
	marker bool
}

// randomTail has producers whose transactions overlap, and whose clocks are off by skew. Entries can share a millisecond.
func randomTail(random *rand.Rand, skew, leastStep int64) (log []logEntry, t *tail) {
	now, open, last := int64(1_000_000), map[int64]bool{}, map[int64]int64{}
	write := func(producer int64, marker bool) {
		now += leastStep + random.Int64N(3) + random.Int64N(30)/29*2*clockMargin
		if open[producer] = !marker; marker {
			log, last[producer] = append(log, logEntry{now, true}), now
		} else {
			log = append(log, logEntry{now + skew, false})
		}
	}
	producers := 1 + random.Int64N(40)
	for range 1 + random.IntN(200) {
		producer := random.Int64N(producers)
		write(producer, open[producer] && random.IntN(2) == 0)
	}
	for producer := range producers {
		if open[producer] {
			write(producer, true)
		}
	}
	for range random.IntN(8) / 6 {
		write(-1, false) // a plain record
	}
	t = &tail{from: random.Int64N(int64(len(log))), stable: int64(len(log))}
	for producer, stamp := range last {
		t.markers = append(t.markers, producerEntry{ProducerID: producer, LastTimestamp: stamp})
	}
	t.markers = latestMarkers(t.markers)
	t.End = t.stable
	return log, t
}

func TestTheRunOfMarkersIsBoundedWhateverTheClocksAndExactWithGoodOnes(t *testing.T) {
	random, tightened := rand.New(rand.NewPCG(1, 0)), 0
	for range 20_000 {
		skew, leastStep := []int64{0, 0, 3, 50, 900, 600_000, -3, -600_000}[random.IntN(8)], random.Int64N(2)
		log, tail := randomTail(random, skew, leastStep)
		lookups := 0
		for l := range tail.search {
			if n := slices.IndexFunc(log, func(e logEntry) bool { return e.stamp >= l.from }); n >= 0 {
				l.offset, l.stamp = int64(n), log[n].stamp
			}
			lookups++
		}
		var run int64
		for log[tail.End-run-1].marker {
			run++
		}
		require.LessOrEqual(t, lookups, 15)
		require.LessOrEqual(t, tail.Markers, run, "a record was taken for a marker")
		if tail.MostMarkers > 0 || tail.Committed {
			require.GreaterOrEqual(t, tail.MostMarkers, run, "a marker was taken for a record: skew %d, %v", skew, log)
			if int(tail.MostMarkers) < len(tail.markers) {
				tightened++
			}
		}
		if skew <= 0 && leastStep > 0 {
			require.Equal(t, min(run, tail.End-tail.from), tail.Markers)
		}
	}
	require.Greater(t, tightened, 1000)
}
