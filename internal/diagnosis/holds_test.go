package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/snapshot"
)

const second, interval = time.Second, 5 * time.Second

func TestHangNeedsTwoCompleteViewsASecondApart(t *testing.T) {
	w := newWorld(1)
	w.write(firstHung, 0)
	cause := func(d time.Duration) Cause { return holdOn(w.after(d), 0).Cause }
	require.Equal(t, Unknown, cause(0))
	require.Equal(t, Unknown, cause(999*time.Millisecond))
	require.Equal(t, Hanging, cause(time.Millisecond))

	for _, blind := range []string{"coordinator", "acl", "producers", "second look", "offsets"} {
		w.failing(blind)
		require.Equal(t, Unknown, cause(interval), blind)
		w.failing()
		require.Equal(t, Hanging, cause(interval), blind)
	}
	for _, move := range []func(){func() { w.stateEpoch++ }, func() { w.logs[0].epoch++; w.relayout() }} {
		move()
		require.Equal(t, Unknown, cause(interval))
		require.Equal(t, Hanging, cause(interval))
	}
	require.Equal(t, 76*second, holdOn(w.after(interval), 0).Duration, "it was one hold throughout")
}

func TestAStaleSnapshotChangesNothing(t *testing.T) {
	w := newWorld(1)
	stale := w.snapshot()
	w.open(1, 0, time.Minute)
	report := w.after(interval)
	require.Same(t, report, w.Diagnose(stale))
	require.Equal(t, 2*interval, holdOn(w.after(interval), 0).Duration)
}

func TestAnUnreadablePartitionKeepsItsHold(t *testing.T) {
	w := newWorld(1)
	w.after(0)
	w.open(1, 0, 10*time.Minute)
	w.after(interval)
	w.failing("offsets", "coordinator")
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
}

func TestReplicationWinsOverOngoingButNotOverAHang(t *testing.T) {
	w := newWorld(2)
	w.open(1, 0, time.Minute)
	w.write(firstHung, 1)
	var report *Report
	for range 3 {
		w.now = w.now.Add(interval)
		snap := w.snapshot()
		for i, held := range snap.Holds {
			snap.Offsets[i].LEO += 5
			held.HWStuck = true
		}
		report = w.Diagnose(snap)
	}
	require.Equal(t, Replication, holdOn(report, 0).Cause)
	require.False(t, holdOn(report, 0).Late)
	require.Equal(t, known(2*interval), holdOn(report, 0).Stalled)
	require.Equal(t, Hanging, holdOn(report, 1).Cause)
}

// cycle holds partition 0 for a length, scraping throughout, and returns its last sighting.
func (w *world) cycle(length, timeout time.Duration, commit bool) (last Hold) {
	w.open(1, 0, timeout)
	for range length / interval {
		last = holdOn(w.after(interval), 0)
	}
	w.end(commit)
	w.after(second)
	return last
}

func TestUsualIsLearnedFromOrdinaryHoldsOnly(t *testing.T) {
	w := newWorld(1)
	w.after(0)
	for range 4 {
		require.False(t, w.cycle(20*second, time.Minute, false).Usual.Known, "aborted")
		require.False(t, w.cycle(30*second, time.Minute, true).Usual.Known, "half its timeout")
		w.write(firstHung, 0)
		w.after(interval)
		require.False(t, holdOn(w.after(interval), 0).Usual.Known, "a hang")
		w.mark(firstHung, 0)
	}
	for range 3 {
		require.True(t, w.cycle(20*second, time.Minute, true).Late)
	}
	steady := w.cycle(20*second, time.Minute, true)
	require.Equal(t, known(20*second), steady.Usual)
	require.False(t, steady.Late || steady.Notable)

	require.False(t, w.cycle(35*second, 2*time.Minute, true).Late, "1.5 x usual plus an interval")
	require.True(t, w.cycle(40*second, 2*time.Minute, true).Late)
	require.Equal(t, known(20*second), w.cycle(interval, time.Minute, true).Usual, "incidents do not become the norm")
}

func TestOutcomesAreNeverGuessed(t *testing.T) {
	for outcome, end := range map[Outcome]func(*world){
		Committed:      func(w *world) { w.end(true) },
		Aborted:        func(w *world) { w.end(false) },
		TimedOut:       func(w *world) { w.after(time.Minute); w.end(false) },
		OutcomeUnknown: func(w *world) { w.end(false); w.open(1, 1, time.Minute) },
	} {
		w := newWorld(2)
		w.after(0)
		w.open(1, 0, time.Minute)
		before := w.after(10 * second)
		end(w)
		require.Equal(t, map[Outcome]uint64{outcome: 1}, w.after(second).LateHolds[0].Outcomes)
		require.Empty(t, before.LateHolds[0].Outcomes)
	}
}

func TestWithoutProducersALaterTransactionIsNotTheBlocker(t *testing.T) {
	w := newWorld(1)
	w.failing("producers")
	w.write(firstHung, 0)
	w.open(1, 0, time.Hour)
	require.Equal(t, "id-1", holdOn(w.after(0), 0).Blocker.TransactionalID, "nothing speaks against it yet")
	for n := range 3 {
		w.end(true)
		w.now = w.now.Add(second)
		w.open(1, 0, time.Hour)
		hold := holdOn(w.after(4*second), 0)
		require.Equal(t, Unknown, hold.Cause)
		require.Equal(t, Blocker{}, hold.Blocker)
		require.Equal(t, time.Duration(n+1)*interval, hold.Verified)
	}
}

func TestWithoutProducersRetentionDoesNotRestartAHang(t *testing.T) {
	w := newWorld(1)
	w.failing("producers")
	w.write(firstHung, 0)
	w.after(0)
	w.after(2 * interval)
	for n := range 3 {
		w.logs[0].end += 10
		w.logs[0].start += 5
		require.Equal(t, time.Duration(n+3)*interval, holdOn(w.after(interval), 0).Verified)
	}
	w.mark(firstHung, 0)
	require.Empty(t, w.after(interval).Holds)
}

func TestWithoutProducersAPurgeJoinsNoTwoTransactions(t *testing.T) {
	for _, length := range []time.Duration{2 * second, 10 * second} { // ordinary, and late
		w := newWorld(1)
		w.failing("producers")
		w.after(0)
		for range 3 {
			w.logs[0].start = w.logs[0].end
			w.open(1, 0, time.Minute)
			require.Equal(t, length, holdOn(w.after(length), 0).Duration)
			w.end(true)
		}
	}
}

func TestIdleCountsFromTheLastWrite(t *testing.T) {
	w := newWorld(1)
	w.open(1, 0, time.Minute)
	idle := func() Maybe[time.Duration] { return w.after(interval).Transactions[0].Idle }
	require.Equal(t, known[time.Duration](0), idle())
	w.logs[0].end++
	require.Equal(t, known(interval), idle(), "others' writes do not count")
	w.write(1, 0)
	require.Equal(t, known[time.Duration](0), idle())
	w.failing("producers")
	require.False(t, idle().Known)
}

func TestAnOlderStateDoesNotOverwriteANewer(t *testing.T) {
	w := newWorld(1)
	w.open(1, 0, time.Minute)
	stale := *w.txns[1]
	w.step(1, true)
	w.after(interval)
	w.now = w.now.Add(interval)
	snap := w.snapshot()
	snap.Coordinators.Transactions = []snapshot.Transaction{stale}
	require.Equal(t, known(interval), w.Diagnose(snap).Transactions[0].Completing)
}

func TestUsualIsLearnedWhenScrapesAreTooFarApartToCheckAClock(t *testing.T) {
	w := newWorld(1)
	w.after(0)
	var last Hold
	for range 4 {
		w.open(1, 0, 15*time.Minute)
		for range 10 {
			last = holdOn(w.after(30*second), 0)
		}
		w.end(true)
	}
	require.True(t, last.Usual.Known)
	require.False(t, last.Late)
}

func TestAHangOutlastsRetentionAndAFailedReadTogether(t *testing.T) {
	w := newWorld(1)
	w.write(firstHung, 0)
	w.after(0)
	w.after(interval)
	w.logs[0].start = w.logs[0].end
	w.failing("producers")
	w.after(interval)
	w.failing()
	hold := holdOn(w.after(interval), 0)
	require.Equal(t, Hanging, hold.Cause)
	require.Equal(t, 3*interval, hold.Duration)

	w.mark(firstHung, 0)
	w.failing("producers")
	require.Empty(t, w.after(hangMemory).Holds, "but not for ever")
}

func TestATransactionMissingFromQuickListingsIsNotForgotten(t *testing.T) {
	w := newWorld(1)
	w.open(1, 0, time.Minute)
	w.after(0)
	delete(w.txns, 1)
	for range 9 {
		require.False(t, w.after(second).Transactions[0].Seen)
	}
	require.Empty(t, w.after(second).Transactions)
}
