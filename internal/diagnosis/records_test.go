package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/scripttest"
	"kafka_txn_exporter/internal/snapshot"
)

var (
	inconclusive = snapshot.Tail{Producers: 1, Transactional: 1, Recent: true, Markers: 1, MostMarkers: 1}
	plain        = snapshot.Tail{Recent: true}
	hidden       = snapshot.Tail{Hidden: true}
)

func requireFresh(t *testing.T, standing GroupTopic) {
	t.Helper()
	require.Equal(t, known(time.Duration(0)), standing.Lag.Value.OldestUnread)
	require.False(t, standing.Lag.Value.Unsettled.Known)
}

func requireLate(t *testing.T, standing GroupTopic) {
	t.Helper()
	require.True(t, standing.Lag.Value.OldestUnread.Known, "%+v", standing)
	require.Greater(t, standing.Lag.Value.OldestUnread.Value, 3*interval)
}

func requireNotKnown(t *testing.T, standing GroupTopic) {
	t.Helper()
	require.False(t, standing.Lag.Value.OldestUnread.Known, "%+v", standing)
	require.Greater(t, standing.Lag.Value.Unsettled.Value, 3*interval)
}

func TestWhatATailShows(t *testing.T) {
	for name, c := range map[string]struct {
		tail   snapshot.Tail
		expect func(*testing.T, GroupTopic)
	}{
		"only markers":          {snapshot.Tail{Transactional: 16, Markers: 16}, requireFresh},
		"a commit":              {snapshot.Tail{Transactional: 1, Markers: 1, MostMarkers: 1, Committed: true}, requireLate},
		"commits or markers":    {snapshot.Tail{Transactional: 16, MostMarkers: 16, Committed: true}, requireNotKnown},
		"an abort":              {inconclusive, requireNotKnown},
		"no transactions":       {plain, requireLate},
		"nothing for a day":     {snapshot.Tail{}, requireNotKnown},
		"its producers, hidden": {hidden, requireNotKnown},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 1, func(t *testing.T, w *world) {
				w.Logs[0].End = 116
				w.commit(false, 100)
				c.expect(t, w.settled(c.tail))
				for range 100 {
					w.standingWith(c.tail)
					require.Empty(t, w.Focus().Tails, "a quiet log is examined once")
				}
			})
		})
	}
}

func TestATailThatWasSeenToEndNeedsNoProducers(t *testing.T) {
	for commit, expect := range map[bool]func(*testing.T, GroupTopic){true: requireLate, false: requireNotKnown} {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.commit(false, 0)
			w.standing()
			for range 20 {
				w.open(1, 0, time.Minute)
			}
			requireLate(t, w.settled(hidden))
			w.end(commit)
			expect(t, w.settled(hidden))
		})
	}
}

// backToBack has every scrape find a new transaction open, so that none sees an outcome.
func (w *world) backToBack(scrapes int, commit bool) (standing GroupTopic) {
	for range scrapes {
		w.open(1, 0, time.Minute)
		standing = w.standingWith(inconclusive)
		w.end(commit)
	}
	return standing
}

func TestAReaderBehindAProducerThatAbortsAndGoesOnIsNotLate(t *testing.T) {
	for _, members := range []bool{false, true} {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.commit(members, 0)
			w.backToBack(3, true)
			read := w.Logs[0].End - 1
			w.backToBack(6, false)
			w.commit(members, read) // as a checkpoint does, 30 s later
			for range 20 {
				require.LessOrEqual(t, w.backToBack(1, false).Lag.Value.OldestUnread.Value, 10*interval, "about the wait at that commit")
			}
			requireNotKnown(t, w.backToBack(1, false))
		})
	}
}

func TestAStoppedReaderIsLateOnceItsProducerIsSeenToCommit(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.commit(true, 0)
		w.backToBack(3, true)
		w.open(1, 0, time.Minute) // No scrape sees this one open.
		w.end(true)
		w.standingWith(inconclusive)
		requireLate(t, w.backToBack(10, true))
	})
}

func TestASlowReaderStaysLateBetweenItsCommits(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.commit(true, 0)
		w.backToBack(40, true)
		for offset := range int64(5) {
			w.commit(true, 2*offset+1)
			for range 12 {
				require.Greater(t, w.backToBack(1, true).Lag.Value.OldestUnread.Value, 3*time.Minute)
			}
		}
	})
}

func TestADeadGroupIsLateBehindAProducerThatGoesOnUntilThatIsSeenToAbort(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.commit(true, 0)
		w.groups[0].Assignment = snapshot.Assignment{scripttest.Topic: {0}}
		w.standing()
		w.commit(false, 0)
		requireLate(t, w.backToBack(10, false))
		w.standingWith(inconclusive)
		requireNotKnown(t, w.backToBack(10, false))
	})
}

func TestGrowthWithNoNewMarkerIsRecords(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		aborted := snapshot.Tail{Transactional: 1, LatestMarker: 12345, MostMarkers: 1}
		w.Logs[0].End = 50
		w.commit(false, 0)
		requireNotKnown(t, w.settled(aborted))
		w.Logs[0].End += 5
		w.settled(aborted)
		requireLate(t, w.settled(aborted))
	})
}

func TestANewRecordDoesNotInheritTheAgeOfAForgottenTail(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.Logs[0].End = 50
		w.commit(false, 49)
		requireNotKnown(t, w.settled(snapshot.Tail{}))
		time.Sleep(time.Hour)
		w.standing()
		w.Logs[0].End++
		require.InDelta(t, 5*interval, w.settled(plain).Lag.Value.OldestUnread.Value, float64(interval))
	})
}

func TestWithHiddenProducers(t *testing.T) {
	t.Run("a few offsets of a transactional topic are markers", func(t *testing.T) {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.open(1, 0, time.Minute)
			w.commit(false, 1)
			w.standing()
			w.end(true)
			w.Logs[0].End = 11
			requireFresh(t, w.settled(hidden))
			w.Logs[0].End++
			requireNotKnown(t, w.settled(hidden))
		})
	})
	t.Run("a reader that has reached the end is late behind one offset", func(t *testing.T) {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.Logs[0].End = 5
			w.commit(false, 5)
			w.standing()
			w.Logs[0].End++
			requireLate(t, w.settled(hidden))
		})
	})
	t.Run("a refused topic is asked about once in ten minutes", func(t *testing.T) {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.commit(false, 0)
			w.backToBack(1, false)
			asked := 0
			for range time.Hour / interval {
				w.Logs[0].End += 5
				w.standingWith(hidden)
				asked += len(w.Focus().Tails)
			}
			require.Equal(t, 6, asked)
		})
	})
	t.Run("a log that keeps growing with no transaction in sight is plain", func(t *testing.T) {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.commit(false, 0)
			for range plainSpans + 1 {
				w.Logs[0].End += 5
				w.standingWith(hidden)
			}
			requireLate(t, w.settled(hidden))
		})
	})
}

func TestASlowReaderOfShortTransactionsKeepsItsAgeInBoundedMemory(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		var ends []int64
		for scrape := range 5000 {
			w.open(1, 0, time.Minute)
			ends = append(ends, w.Logs[0].End)
			w.commit(true, ends[scrape/2])
			lag, truth := w.standingWith(inconclusive).Lag.Value, time.Duration(scrape-scrape/2)*interval
			if truth > 4*interval { // Until then it can be a reader that has just caught up.
				require.InDelta(t, truth, lag.OldestUnread.Value, float64(truth/5+2*interval), "scrape %d: %+v", scrape, lag)
			}
			require.Empty(t, w.Focus().Tails, "what the scrapes see is enough")
			w.end(true)
		}
		require.Less(t, len(w.log(partition(0)).records.presumed), maxSpans)
	})
}

func TestAHealthyGroupCostsNoFurtherReads(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		for scrape := range 100 {
			w.commit(true, w.Logs[0].End)
			w.Logs[0].End += 50
			if w.standing(); scrape > 1 {
				require.Zero(t, w.groupFocus())
			}
		}
	})
}

func TestWhatIsDeletedOnceItIsCommittedIsNoLoss(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.Logs[0].End = 10_000
		for offset := int64(0); offset < 5000; offset += 100 {
			w.commit(true, offset)
			w.Logs[0].Start = offset + 100 // by a commit that lands after the commits were read
			require.Zero(t, w.standing().Expired)
		}
		w.settled(plain)
		standing := w.settled(plain)
		require.EqualValues(t, 100, standing.Expired)
		require.True(t, standing.Losing)

		w.commit(true, 10_000)
		time.Sleep(losingFor)
		standing = w.standing()
		require.EqualValues(t, 100, standing.Expired, "catching up does not undo it")
		require.False(t, standing.Losing)
	})
}

func TestAPartitionWithNoCommitIsNotFresh(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.commit(false, 0)
		requireFresh(t, w.settled(inconclusive))
		w.Logs[1].End = 5
		standing := w.settled(plain)
		requireNotKnown(t, standing)
		require.Zero(t, standing.Lag.Value.Readable, "it may be another's")

		w.groups[0].HasMembers, w.groups[0].Assignment = true, snapshot.Assignment{scripttest.Topic: {0, 1}}
		require.Equal(t, 1, w.standing().WithoutCommit)
		w.commit(false, 0)
		w.Logs[1].End++
		standing = w.settled(plain)
		requireLate(t, standing)
		require.EqualValues(t, 6, standing.Lag.Value.Readable)
	})
}

func TestAGroupOnAFewPartitionsIsJudgedOnThose(t *testing.T) {
	inWorld(t, 3, func(t *testing.T, w *world) {
		w.commit(false, 0)
		w.Logs[1].End = 5
		requireFresh(t, w.settled(plain))
	})
}

func TestAWaitHasTheAssignmentReadOnce(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.commit(true, 0)
		w.standing()
		w.Logs[0].End = 5
		asked := 0
		for range 20 {
			w.standing()
			asked += len(w.Focus().Assignments)
		}
		require.Equal(t, 1, asked)
	})
}

// Members that run different listeners share a group for good. Those of a rolling deploy differ for minutes.
func TestATopicWhoseOwnMembersHaveGoneIsNotTakenToBeLeft(t *testing.T) {
	for mixedFor, left := range map[time.Duration]bool{5 * time.Minute: true, time.Hour: false} {
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.commit(true, 0)
			w.groups[0].Assignment, w.groups[0].Mixed = snapshot.Assignment{scripttest.Topic: {0}, "other": {0}}, true
			for range mixedFor / interval {
				w.standing()
			}
			w.groups[0].Assignment, w.groups[0].Mixed = snapshot.Assignment{"other": {0}}, false
			w.Logs[0].End = 5
			standing := w.settled(plain)
			if require.Equal(t, left, standing.Left); !left {
				requireNotKnown(t, standing)
			}

			w.groups[0].Assignment[scripttest.Topic] = []int32{0}
			requireLate(t, w.settled(plain))
		})
	}
}

func TestAReaderThatStopsOnAPlainTopicHasAnAgeInEveryScrape(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		for scrape := range 12 {
			if scrape < 5 { // It is caught up, so its log is not examined.
				w.commit(true, w.Logs[0].End+50)
			}
			w.Logs[0].End += 50
			require.True(t, w.standing().Lag.Value.OldestUnread.Known, "scrape %d", scrape)
		}
	})
}
