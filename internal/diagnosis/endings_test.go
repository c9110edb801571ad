package diagnosis

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAFlinkJobThatCrashesBeforeEachCheckpointNeverCommits(t *testing.T) {
	for _, version1 := range []bool{false, true} {
		overTime(t, func(t *testing.T, l *timelapse) {
			l.Version1 = version1
			ids := l.checkpoint(1, 3, 45)
			for crashes := range 3 {
				require.Equal(t, crashes, l.streak, "parallel ones count once")
				for _, id := range ids {
					l.Restart(id)
				}
				l.write(45, ids...)
			}
			app := l.application(t)
			require.Equal(t, []int{3, 3}, []int{app.FailureStreak, int(app.Restarts)})
			require.False(t, app.Usual.Exists() || app.SinceOwnEnd.Known)

			l.End(ids[0], true)
			app = l.application(t)
			require.Zero(t, app.FailureStreak)
			require.True(t, app.SinceOwnEnd.Known)
		})
	}
}

func TestNothingIsLearnedFromATransactionThatARestoredJobCommits(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		checkpointed, next := l.checkpoint(1, 1, 10), l.checkpoint(2, 1, 1)
		l.pass(200, nil)
		l.End(checkpointed[0], true)
		l.Restart(next[0])
		require.False(t, l.application(t).Usual.Exists())
	})
}

func TestAPlainProducersRestartShowsByItsOneMarker(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.register("loader", time.Minute)
		for range 4 {
			l.write(1, "loader")
			l.pass(19, nil)
			l.Restart("loader")
		}
		require.Equal(t, 3, l.streak)
		require.Len(t, l.late, 4)
	})
}

// Under version 2 these raise the epoch by two or more between scrapes, as a restart does.
func TestHealthyJobsThatLookLikeRestartsDoNotFail(t *testing.T) {
	for name, cycle := range map[string]func(l *timelapse, n int){
		"a slow transaction, then a quick one": func(l *timelapse, n int) {
			if n == 0 {
				l.register("spring-0", time.Minute)
			}
			l.write(1, "spring-0")
			l.pass(9, nil)
			l.End("spring-0", true)
			l.Open("spring-0", 0)
			l.End("spring-0", true)
		},
		"a new producer for each transaction": func(l *timelapse, _ int) {
			l.Register("batch", 1, time.Minute)
			l.pass(3, nil)
			l.commitAfter(13, "batch")
		},
		"Flink's pooled ids after a slow checkpoint": func(l *timelapse, n int) {
			l.Register("pooled-0-0", 0, time.Hour)
			l.commitAfter(10, "pooled-0-0")
			if l.pass(5, nil); n > 0 {
				for range 2 {
					l.Register("pooled-0-1", 1, time.Hour)
					l.commitAfter(35, "pooled-0-1")
				}
			}
		},
		"Flink's pooled ids with quick checkpoints": func(l *timelapse, n int) {
			id := fmt.Sprint("pooled-0-", n%2)
			l.Register(id, int64(n%2), time.Hour)
			l.commitAfter(2, id)
		},
	} {
		overTime(t, func(t *testing.T, l *timelapse) {
			for n := range 20 {
				cycle(l, n)
			}
			app := l.application(t)
			require.Zero(t, l.streak+int(app.Restarts), name)
			require.True(t, app.Usual.Exists(), name)
		})
	}
}

func TestAQuickCommitThatIsNeverSeenOpenEndsAStreak(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.register("spring-0", time.Minute)
		for range 4 {
			l.write(10, "spring-0")
			l.End("spring-0", false)
			l.pass(20, nil)
			l.Open("spring-0", 0)
			l.End("spring-0", true)
			l.pass(20, nil)
		}
		require.Equal(t, 1, l.streak)
	})
}

func TestATimeoutIsShownForFiveMinutes(t *testing.T) {
	for _, sweptAfter := range []int{61, 69} { // Only the second is seen overdue.
		overTime(t, func(t *testing.T, l *timelapse) {
			l.pass(3, nil)
			l.register("dies", time.Minute)
			l.write(1, "dies")
			l.pass(sweptAfter-1, nil)
			l.Fence("dies")
			require.EqualValues(t, 1, l.application(t).Timeouts)
			require.Len(t, l.report.Timeouts, 1)
			require.Equal(t, Timeout{Application: "dies", Topic: "t", At: l.report.Timeouts[0].At}, l.report.Timeouts[0])
			l.pass(305, nil)
			require.Empty(t, l.report.Timeouts)
		})
	}
}

// Either way the id's next transaction has committed before a scrape could see it open.
func TestARestoredFlinkJobTeachesNoLongPauseButASlowCheckpointDoes(t *testing.T) {
	for _, restored := range []bool{true, false} {
		overTime(t, func(t *testing.T, l *timelapse) {
			l.End(l.checkpoint(0, 1, 10)[0], true)
			id := l.checkpoint(1, 1, 10)[0]
			if l.pass(200, nil); restored {
				l.Restart(id)
			} else {
				l.End(id, true)
			}
			l.Restart(id) // Flink registers an id for each use.
			l.commitAfter(3, id)
			app := l.application(t)
			require.Equal(t, restored, app.Usual.Pause == 0)
			require.Equal(t, restored, app.Restarts == 1)
			require.Zero(t, app.FailureStreak)
		})
	}
}

func TestNothingIsLearnedFromAStuckCommit(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		id := l.checkpoint(1, 2, 10)[0]
		l.Step(id, true)
		l.pass(300, nil)
		l.End(id, true)
		require.False(t, l.application(t).Usual.Exists())
	})
}

func TestAPooledFlinkJobThatBeginsToCrashNeverCommits(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.End(l.checkpoint(0, 1, 10)[0], true)
		id := l.checkpoint(1, 1, 45)[0]
		l.Fence(id) // Once its back-off is long enough, a scrape sees an abort.
		l.pass(5, nil)
		for range 3 {
			l.Restart(id)
			l.write(45, id)
		}
		require.Equal(t, 3, l.streak)
	})
}

func TestASparseSubtaskHidesNoCrashLoop(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		ids := l.checkpoint(1, 2, 0)
		for range 4 {
			l.write(42, ids[0])
			l.write(3, ids...)
			l.Restart(ids[0])
			l.Restart(ids[1])
		}
		require.Equal(t, 3, l.streak)
	})
}

func TestWithoutReadANewProducerForEachTransactionIsNoRestart(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.ProducersHidden = true
		for range 10 {
			l.Register("batch", 1, time.Minute)
			l.pass(6, nil)
			l.commitAfter(14, "batch")
		}
		require.Zero(t, l.streak)
		require.Len(t, l.late, 1)
	})
}

func TestATimeoutIsSeenWithSlowScrapes(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.after(0)
		time.Sleep(10 * second)
		w.open(1, 0, time.Minute)
		w.after(20 * second)
		w.after(30 * second)
		w.Fence(idOf(1))
		require.Len(t, w.after(29*second).Timeouts, 1)
	})
}
