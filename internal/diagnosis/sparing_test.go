package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These tests are of what must stay right though most producers are not read.

// teach has a new id run enough transactions on a partition for its usual to be known.
func (w *world) teach(id string, p, scrapes int, timeout time.Duration) {
	w.Register(id, int64(len(w.Txns)+1), timeout)
	for range KnownAfter + 1 {
		for range scrapes {
			w.Open(id, p)
			w.after(interval)
		}
		w.End(id, true)
	}
}

func (w *world) othersWrite() {
	for p := range w.Logs {
		w.Logs[p].End++
	}
}

func TestJobsWhoseTablesTakeTurnsAreSilentOnlyOnceDead(t *testing.T) {
	t.Parallel()
	const jobs = 36
	inWorld(t, jobs, func(t *testing.T, w *world) {
		for p := range jobs {
			w.Logs[p].Finished, w.Logs[p].End = 100_000, 1_000_000
		}
		for range 4 {
			for p := range jobs {
				w.open(int64(p), p, time.Minute)
			}
			for _, hold := range w.after(interval).Holds {
				require.False(t, hold.Pause.Known, "%v", hold.Partition)
			}
		}
		for n := range 6 {
			w.othersWrite()
			for _, hold := range w.after(interval).Holds {
				require.True(t, hold.Pause.Known || n < 4, "%v", hold.Partition)
			}
		}
	})
}

func TestAWriteThatCouldNotBeReadIsReadLater(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.open(1, 0, time.Minute)
		w.after(0)
		w.Write(1, 0)
		w.failing(kmsg.DescribeProducers)
		w.after(interval)
		w.failing()
		require.False(t, holdOn(w.after(interval), 0).Pause.Known, "it was not silent for two scrapes")
		require.Equal(t, known(interval), holdOn(w.after(interval), 0).Pause)
	})
}

func TestAWriteCountsOnce(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.after(0)
		w.teach(idOf(1), 0, 6, flinkTimeout)
		w.open(1, 0, flinkTimeout)
		w.after(interval)
		w.after(interval) // Its silence has it read.
		w.after(interval)
		w.open(1, 0, flinkTimeout)
		w.after(interval) // Its write is not.
		for n := range 12 {
			if n > 6 {
				w.othersWrite()
			}
			require.Equal(t, known(time.Duration(n+1)*interval), holdOn(w.after(interval), 0).Pause)
		}
	})
}

func TestAStuckCommitIsSilentBesideAnotherWriter(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.after(0)
		w.open(1, 0, time.Minute)
		w.Step(idOf(1), true)
		w.after(interval)
		w.othersWrite()
		hold := holdOn(w.after(interval), 0)
		require.Equal(t, known(interval), hold.Pause)
		require.True(t, hold.Late)
	})
}

func TestAnOlderHealthyTransactionTakesNoDeadJobsHold(t *testing.T) {
	for name, seenAlone := range map[string]bool{"it comes later": true, "both come at once": false} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 2, func(t *testing.T, w *world) {
				w.after(0)
				w.teach("healthy", 1, 12, time.Hour)
				w.teach("dies", 0, 2, flinkTimeout)
				w.Open("healthy", 1)
				w.after(interval)
				if w.Open("dies", 0); seenAlone {
					w.after(interval)
				}
				w.Open("healthy", 0)
				for range 6 {
					w.Open("healthy", 1)
					if hold := holdOn(w.after(interval), 0); seenAlone {
						require.Equal(t, "dies", hold.Blocker.TransactionalID)
					}
				}
				hold := holdOn(w.report, 0)
				require.Equal(t, "dies", hold.Blocker.TransactionalID)
				require.True(t, hold.Late)
			})
		})
	}
}

func TestAStallAtItsFirstRecordDoesNotBecomeUsual(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.after(0)
		w.teach(idOf(1), 0, 2, flinkTimeout)
		w.open(1, 0, flinkTimeout)
		w.Logs[0].Unreplicated = 1
		for range 10 {
			w.after(interval)
		}
		w.Logs[0].Unreplicated = 0
		w.end(true)
		require.Less(t, w.after(interval).Applications[0].Usual.Duration, 3*interval)
	})
}

func TestALateJobStaysSilentWhenAnotherWritesWhereItIsBehind(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.after(0)
		w.teach("healthy", 1, 12, time.Hour)
		w.teach("dies", 0, 2, flinkTimeout)
		w.Open("healthy", 1)
		w.after(interval)
		w.after(interval)
		w.Open("dies", 0)
		w.after(interval)
		w.Open("dies", 1)
		for range 5 {
			w.after(interval)
		}
		require.True(t, holdOn(w.report, 0).Late)
		w.Open("healthy", 1)
		require.True(t, holdOn(w.after(interval), 0).Late)
	})
}
