package probe

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/snapshot"
)

// followBeat reads as a watch does, and counts the reads and the commits that it sees at once.
func followBeat(first time.Duration, gap func() time.Duration) (reads, caught int) {
	start := time.Now()
	beat, next := newCommitBeat(start), start.Add(first)
	for ; !beat.lost && beat.due.Sub(start) < snapshot.CommitWatchLength; reads++ {
		moved := false
		for ; !next.After(beat.due); next = next.Add(gap()) {
			if moved = true; beat.due.Sub(next) <= followEvery {
				caught++
			}
		}
		beat.observe(beat.due, moved)
	}
	return reads, caught
}

func TestAutoCommitsAreCaughtAtOnceWithFewReads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		reads, caught := followBeat(time.Millisecond+time.Duration(random.Int64N(int64(autoCommitInterval))), func() time.Duration {
			return autoCommitInterval + time.Duration(random.IntN(20)-5)*time.Millisecond
		})
		require.GreaterOrEqual(t, caught, 22)
		require.Less(t, reads, 400)
	}
}

func TestAGroupOnAnotherBeatIsGivenUp(t *testing.T) {
	for _, gap := range []time.Duration{7 * time.Second, time.Minute} {
		for _, first := range []time.Duration{time.Second, gap} {
			reads, _ := followBeat(first, func() time.Duration { return gap })
			require.Less(t, reads, 300)
		}
	}
}

// The manual states this bound.
func TestNoRhythmOfCommitsCostsOverEightReadsASecond(t *testing.T) {
	random, most := rand.New(rand.NewPCG(1, 0)), 0
	for range 2000 {
		usual := []time.Duration{10 * time.Millisecond, 100 * time.Millisecond, time.Second, autoCommitInterval}[random.IntN(4)]
		spread := time.Millisecond << random.IntN(10)
		reads, _ := followBeat(time.Duration(random.Int64N(int64(autoCommitInterval))), func() time.Duration {
			return usual + time.Duration(random.Int64N(int64(spread)))
		})
		most = max(most, reads)
	}
	t.Log("most", most)
	require.LessOrEqual(t, most, 8*int(snapshot.CommitWatchLength.Seconds()))
}
