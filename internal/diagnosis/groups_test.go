package diagnosis

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/scripttest"
	"kafka_txn_exporter/internal/snapshot"
)

// commit gives the world one group, at these offsets of partitions 0, 1 and so on.
func (w *world) commit(hasMembers bool, offsets ...int64) {
	topic := snapshot.GroupTopic{Topic: scripttest.Topic}
	for p, offset := range offsets {
		topic.Commits = append(topic.Commits, snapshot.Commit{Partition: int32(p), Offset: offset})
	}
	w.groups = []snapshot.Group{{Name: "g", Read: true, HasMembers: hasMembers, Topics: []snapshot.GroupTopic{topic}}}
}

// standing scrapes. The scripted cluster keeps no past producers, so every tail that is examined looks plain.
func (w *world) standing() GroupTopic { return w.standingWith(snapshot.Tail{Recent: true}) }

// standingWith scrapes, and gives this answer for every tail.
func (w *world) standingWith(tail snapshot.Tail) GroupTopic {
	time.Sleep(interval)
	snap, focus := w.collect(), w.Focus()
	snap.LogStarts = map[snapshot.Partition]int64{}
	for _, p := range focus.LogStarts {
		snap.LogStarts[p] = w.Logs[p.Number].Start
	}
	for _, query := range focus.Tails {
		tail.Partition, tail.End = query.Partition, w.Logs[query.Number].End
		snap.Tails = append(snap.Tails, tail)
	}
	return w.Diagnose(snap, interval).Groups[0].Topics[0]
}

// settled is the standing once the exporter has had time to ask what it needs.
func (w *world) settled(tail snapshot.Tail) (standing GroupTopic) {
	for range 6 {
		standing = w.standingWith(tail)
	}
	return standing
}

func TestASlowConsumersAgeStaysRightInBoundedMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.commit(true, 0)
		w.standing()
		written, readTo := []int64{0}, 0
		for scrape := 1; scrape < 50_000; scrape++ { // three days
			w.Logs[0].End += 80 + random.Int64N(40)
			written = append(written, w.Logs[0].End)
			readTo += random.IntN(5) / 4
			w.commit(true, written[min(readTo, scrape-1)])
			lag := w.standing().Lag.Value
			truth := time.Duration(scrape-min(readTo, scrape-1)) * interval
			if off := (max(lag.OldestUnread.Value, lag.Unsettled.Value) - truth).Abs(); lag.AtLeast || lag.Unsettled.Known && scrape > 5 || off > max(interval, truth/10) {
				t.Fatalf("scrape %d: %+v, but the truth is %s", scrape, lag, truth)
			}
		}
		require.LessOrEqual(t, len(w.topics[scripttest.Topic].logs[0].spans), maxSpans)

		w.commit(true, w.Logs[0].End)
		w.standing()
		require.Zero(t, w.standing().Lag.Value.OldestUnread.Value)
		require.Empty(t, w.topics[scripttest.Topic].logs[0].spans, "history that no group needs is dropped")

		w.commit(true, 0)
		require.True(t, w.standing().Lag.Value.AtLeast, "a rewind goes beyond the history")
	})
}

func TestDirtyReadersNeedRepeatedEvidence(t *testing.T) {
	for hasMembers, needed := range map[bool]int{true: sightingsWithMembers, false: sightingsWithout} {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.open(1, 0, time.Hour)
			w.commit(hasMembers, 1)
			require.False(t, w.standing().ReadsUncommitted)
			for sighting := 1; sighting <= needed; sighting++ {
				require.False(t, w.standing().ReadsUncommitted, "standing still is no evidence")
				w.Write(1, 0)
				w.commit(hasMembers, w.Logs[0].End)
				require.Equal(t, sighting == needed, w.standing().ReadsUncommitted)
			}
			require.Empty(t, holdOn(w.after(50*time.Minute), 0).WaitingGroups, "it does not wait")
			require.True(t, w.standing().ReadsUncommitted)
			w.after(10 * time.Minute)
			require.False(t, w.standing().ReadsUncommitted)
		})
	}
}

func TestWatchesOfACleanGroupEndAndASightingBringsThemBack(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		watchesIn := func(period time.Duration) (watches int) {
			for range period / interval {
				w.open(1, 0, time.Minute)
				w.commit(true, w.Logs[0].LSO())
				require.False(t, w.standing().ReadsUncommitted)
				w.end(true)
				watches += len(w.Focus().CommitWatches)
			}
			return watches
		}
		require.Equal(t, watchesPerRound, watchesIn(10*time.Minute))
		require.Zero(t, watchesIn(time.Hour))

		w.noteCommitsAboveLSO([]snapshot.CommitWatch{{Group: "g", Topic: scripttest.Topic}})
		require.Equal(t, watchesPerRound, watchesIn(10*time.Minute))
	})
}

func TestAnUnreadablePartitionIsNeitherADropNorASpike(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.commit(true, 0, 0)
		w.standing()
		for scrape := int64(1); scrape <= 12; scrape++ {
			w.Logs[0].End += 30
			w.Logs[1].End += 10
			blind := scrape == 3 || scrape == 4
			w.Brokers[w.Leader(partition(0))].Unreachable = blind
			report := w.after(interval)
			require.Equal(t, !blind, report.Groups[0].Topics[0].Lag.Known)
			if blind {
				require.Empty(t, report.Topics)
			} else {
				require.Equal(t, 40*scrape, report.Topics[0].Produced)
			}
		}
		require.Equal(t, known(1.5), w.after(0).Topics[0].Skew)
	})
}

func TestOnlyALastingUnstableCommitCounts(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		elsewhere := int64(0) // The other member commits throughout.
		check := func(offset int64, whole bool, pending ...snapshot.Partition) Maybe[time.Duration] {
			elsewhere++
			w.commit(true, offset, elsewhere)
			w.groups[0].Pending, w.groups[0].PendingWhole = pending, whole
			return w.after(30 * second).Groups[0].Unstable
		}
		for offset := range int64(4) {
			require.False(t, check(offset, true, partition(0), partition(1)).Known, "its commits land")
		}
		require.Equal(t, known(30*second), check(3, true, partition(0), partition(1)))
		require.Equal(t, []string{"g"}, w.Focus().Unstable)
		require.Equal(t, known(30*second), check(3, false), "a failed check neither clears it nor adds to it")
		require.Equal(t, known(90*second), check(3, true, partition(0)))
		require.False(t, check(3, true).Known)
	})
}
