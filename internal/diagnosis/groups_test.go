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

func (w *world) standing() GroupTopic { return w.after(interval).Groups[0].Topics[0] }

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
			if off := (lag.OldestUnread.Value - truth).Abs(); lag.AtLeast || off > max(interval, truth/10) {
				t.Fatalf("scrape %d: %+v, but the truth is %s", scrape, lag, truth)
			}
		}
		require.LessOrEqual(t, len(w.topics[scripttest.Topic].timelines[0].spans), maxSpans)

		w.commit(true, w.Logs[0].End)
		w.standing()
		require.Zero(t, w.standing().Lag.Value.OldestUnread.Value)
		require.Empty(t, w.topics[scripttest.Topic].timelines[0].spans, "history that no group needs is dropped")

		w.commit(true, 0)
		require.True(t, w.standing().Lag.Value.AtLeast, "a rewind goes beyond the history")
	})
}

func TestMarkersAreOnlyExcusedOnTransactionalTopics(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.Logs[0].End = 3
		w.commit(true, 1)
		w.standing()
		require.Equal(t, interval, w.standing().Lag.Value.OldestUnread.Value)
		require.Equal(t, []snapshot.Partition{partition(0)}, w.Focus().MaybeTransactional)

		w.open(1, 0, time.Minute)
		w.standing()
		require.Positive(t, w.standing().Lag.Value.OldestUnread.Value, "withheld records are no markers")
		w.end(true)
		w.standing()
		require.Zero(t, w.standing().Lag.Value.OldestUnread.Value)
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
