package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/scripttest"
)

func TestAnUnreadablePartitionKeepsItsHold(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.after(0)
		w.open(1, 0, 10*time.Minute)
		w.after(interval)
		w.failing(kmsg.ListOffsets, kmsg.ListTransactions, kmsg.DescribeTransactions)
		report := w.after(time.Minute)
		hold := holdOn(report, 0)
		require.Equal(t, Unknown, hold.Cause)
		require.Equal(t, "id-1", hold.Blocker.TransactionalID)
		require.Equal(t, known(10*time.Minute), hold.Blocker.Timeout)
		require.Equal(t, 65*second, hold.Duration)
		require.Equal(t, interval, hold.Verified, "what was not seen raises no alert")
		require.False(t, hold.Offsets.Readable)
		require.False(t, report.Transactions[0].Seen)
		require.Empty(t, report.Topics)
	})
}

func TestReplicationWinsOverOngoingButNotOverAHang(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.open(1, 0, time.Minute)
		w.Write(stranger, 1)
		for p := range w.Logs {
			w.Logs[p].End += 5
			w.Logs[p].Unreplicated = 5
		}
		w.after(interval)
		w.after(interval)
		report := w.after(interval)
		require.Equal(t, Replication, holdOn(report, 0).Cause)
		require.False(t, holdOn(report, 0).Late)
		require.InDelta(t, 2*interval, holdOn(report, 0).Stalled.Value, float64(second))
		require.Equal(t, Hanging, holdOn(report, 1).Cause)
	})
}

func TestOutcomesAreNeverGuessed(t *testing.T) {
	for outcome, end := range map[Outcome]func(*world){
		Committed:      func(w *world) { w.end(true) },
		Aborted:        func(w *world) { w.end(false) },
		TimedOut:       func(w *world) { w.after(time.Minute); w.end(false) },
		OutcomeUnknown: func(w *world) { w.end(false); w.open(1, 1, time.Minute) },
	} {
		inWorld(t, 2, func(t *testing.T, w *world) {
			w.after(0)
			w.open(1, 0, time.Minute)
			w.after(interval)
			before := w.after(interval)
			end(w)
			require.Equal(t, map[Outcome]uint64{outcome: 1}, w.after(second).LateHolds[0].Outcomes)
			require.Empty(t, before.LateHolds[0].Outcomes)
		})
	}
}

func TestWithoutProducersALaterTransactionIsNotTheBlocker(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.ProducersHidden = true
		w.Write(stranger, 0)
		w.open(1, 0, time.Hour)
		require.Equal(t, "id-1", holdOn(w.after(0), 0).Blocker.TransactionalID, "nothing speaks against it yet")
		for n := range 3 {
			w.end(true)
			time.Sleep(second)
			w.open(1, 0, time.Hour)
			hold := holdOn(w.after(4*second), 0)
			require.Equal(t, Unknown, hold.Cause)
			require.Equal(t, Blocker{}, hold.Blocker)
			require.Equal(t, time.Duration(n+1)*interval, hold.Verified)
		}
	})
}

func TestWithoutProducersRetentionDoesNotRestartAHang(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.ProducersHidden = true
		w.Write(stranger, 0)
		w.after(0)
		w.after(2 * interval)
		for n := range 3 {
			w.Logs[0].End += 10
			w.Logs[0].Start += 5
			require.Equal(t, time.Duration(n+3)*interval, holdOn(w.after(interval), 0).Verified)
		}
		w.Mark(stranger, 0)
		require.Empty(t, w.after(interval).Holds)
	})
}

func TestWithoutProducersAPurgeJoinsNoTwoTransactions(t *testing.T) {
	for _, length := range []time.Duration{2 * second, 10 * second} { // ordinary, and late
		inWorld(t, 1, func(t *testing.T, w *world) {
			w.ProducersHidden = true
			w.after(0)
			for range 3 {
				w.Logs[0].Start = w.Logs[0].End
				w.open(1, 0, time.Minute)
				require.Equal(t, length, holdOn(w.after(length), 0).Duration)
				w.end(true)
			}
		})
	}
}

func TestIdleCountsFromTheLastWrite(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.open(1, 0, time.Minute)
		idle := func() Maybe[time.Duration] { return w.after(interval).Transactions[0].Idle }
		require.Equal(t, known[time.Duration](0), idle())
		w.Logs[0].End++
		require.Equal(t, known(interval), idle(), "others' writes do not count")
		w.Write(1, 0)
		require.Equal(t, known[time.Duration](0), idle())
		w.failing(kmsg.DescribeProducers)
		require.Equal(t, known(interval), idle(), "the log end shows that nobody wrote")
		w.Logs[0].End++
		require.False(t, idle().Known)
	})
}

func TestAnOlderStateDoesNotOverwriteANewer(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.open(1, 0, time.Minute)
		stale := w.Txns[idOf(1)]
		w.Step(idOf(1), true)
		w.after(interval)
		w.Txns[idOf(1)] = stale
		require.Equal(t, known(interval), w.after(interval).Transactions[0].Completing)
	})
}

func TestUsualIsLearnedWhenScrapesAreTooFarApartToCheckAClock(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.after(0)
		var last Hold
		for range 4 {
			w.open(1, 0, 15*time.Minute)
			for range 10 {
				last = holdOn(w.after(30*second), 0)
			}
			w.end(true)
		}
		require.Equal(t, 3, last.Usual.Transactions)
		require.False(t, last.Late)
	})
}

func TestAHangOutlastsRetentionAndAFailedReadTogether(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.Write(stranger, 0)
		w.after(0)
		w.after(interval)
		w.Logs[0].Start = w.Logs[0].End
		w.failing(kmsg.DescribeProducers)
		w.after(interval)
		w.failing()
		hold := holdOn(w.after(interval), 0)
		require.Equal(t, Hanging, hold.Cause)
		require.Equal(t, 3*interval, hold.Duration)

		w.Mark(stranger, 0)
		w.failing(kmsg.DescribeProducers)
		require.Empty(t, w.after(hangMemory).Holds, "but not for ever")
	})
}

func TestOnlyItsCoordinatorEndsATransaction(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.open(1, 0, time.Hour)
		w.after(0)
		w.Rotate(scripttest.StatePartition(0))
		for range 20 {
			require.False(t, w.after(interval).Transactions[0].Seen, "no broker lists it, and none gives an error")
		}
		w.Phases[0] = scripttest.Coordinating
		w.end(true)
		require.Empty(t, w.after(interval).Transactions)
	})
}

func TestAProducerThatDiesOnANewTopicIsLateInTheSecondScrape(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		show := func(shown bool) {
			for _, b := range w.Brokers {
				b.HidesTopic = !shown
			}
		}
		show(false)
		w.after(0)
		show(true)
		w.open(1, 0, time.Minute)
		require.Equal(t, Ongoing, holdOn(w.after(interval), 0).Cause)
		require.True(t, holdOn(w.after(interval), 0).Late)
	})
}

func TestAJobThatCommitsWhileANewPartitionIsReadWasNotSilent(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.Logs = w.Logs[:1]
		w.after(0)
		w.open(1, 0, time.Minute)
		w.after(interval)
		w.open(1, 0, time.Minute)
		w.Logs = w.Logs[:2]
		w.open(2, 1, time.Minute)
		w.BeforeRequest = func(req scripttest.Request) error {
			if metadata, is := req.Request.(*kmsg.MetadataRequest); is && metadata.Topics == nil {
				w.end(true)
			}
			return nil
		}
		busy := w.txns[idOf(1)]
		report := w.after(interval)
		require.Zero(t, busy.longest, "it wrote between every two scrapes")
		require.Equal(t, endCommitted, busy.ending)
		require.Equal(t, Ongoing, holdOn(report, 1).Cause)
	})
}
