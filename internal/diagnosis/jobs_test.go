package diagnosis

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// timelapse lets seconds pass in a world that is scraped every five. It keeps what the scrapes found.
type timelapse struct {
	*world
	seconds int
	report  *Report
	late    []*Hold // each when it became late
	streak  int     // the longest of any application
}

func overTime(t *testing.T, test func(*testing.T, *timelapse)) {
	inWorld(t, 1, func(t *testing.T, w *world) { test(t, &timelapse{world: w, report: w.after(0)}) })
}

// pass calls eachSecond at the start of every second, unless it is nil.
func (l *timelapse) pass(seconds int, eachSecond func()) {
	for range seconds {
		if eachSecond != nil {
			eachSecond()
		}
		time.Sleep(second)
		if l.seconds++; l.seconds%5 == 0 {
			l.report = l.after(0)
			l.late = append(l.late, l.report.BecameLate...)
			for _, app := range l.report.Applications {
				l.streak = max(l.streak, app.FailureStreak)
			}
		}
	}
}

func (l *timelapse) register(id string, timeout time.Duration) {
	l.Register(id, int64(len(l.Txns)), timeout)
}

// write has some ids write to partition 0 throughout.
func (l *timelapse) write(seconds int, ids ...string) {
	l.pass(seconds, func() {
		for _, id := range ids {
			l.Open(id, 0)
		}
	})
}

// commitAfter runs one whole transaction.
func (l *timelapse) commitAfter(seconds int, id string) {
	l.write(seconds, id)
	l.End(id, true)
}

// untilLate is how many seconds pass before the next hold is late.
func (l *timelapse) untilLate(t *testing.T) int {
	start, before := l.seconds, len(l.late)
	for len(l.late) == before {
		require.Less(t, l.seconds-start, 1000)
		l.pass(1, nil)
	}
	return l.seconds - start
}

func (l *timelapse) application(t *testing.T) *Application {
	l.pass(5, nil)
	require.Len(t, l.report.Applications, 1)
	return l.report.Applications[0]
}

// checkpoint runs one Flink checkpoint's transactions, with an id for each subtask.
func (l *timelapse) checkpoint(n, subtasks, seconds int) (ids []string) {
	for subtask := range subtasks {
		ids = append(ids, fmt.Sprint("job-", subtask, "-", n))
		l.register(ids[subtask], 15*time.Minute)
	}
	l.write(seconds, ids...)
	return ids
}

func TestADeadFlinkJobIsLateWithinThirtySeconds(t *testing.T) {
	for phase := range 5 {
		overTime(t, func(t *testing.T, l *timelapse) {
			l.pass(phase, nil)
			for n := range 4 {
				for _, id := range l.checkpoint(n, 3, 10) {
					l.End(id, true)
				}
			}
			l.checkpoint(4, 3, 1)
			require.Empty(t, l.late)
			require.LessOrEqual(t, l.untilLate(t), 25)
			app := l.application(t)
			require.Equal(t, 4, app.Usual.Transactions, "parallel ones count once")
			require.InDelta(t, 10*second, app.Usual.Duration, float64(interval))
			require.Equal(t, Flink, app.Client)
		})
	}
}

func TestALongHealthyJobIsQuietAndItsDeathIsNot(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.register("batch", time.Minute)
		for range 5 {
			l.commitAfter(40, "batch")
		}
		l.write(7, "batch")
		require.Empty(t, l.late)
		require.Equal(t, []Unsafe{{Setting: TimeoutSetting, Application: "batch"}}, l.report.Unsafe[len(l.report.Unsafe)-1:])
		require.LessOrEqual(t, l.untilLate(t), 10)
	})
}

func TestAnotherJobsLongTransactionsExcuseNoDeath(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.register("long", 10*time.Minute)
		l.register("dies", time.Minute)
		for range 4 {
			l.commitAfter(50, "long")
		}
		l.write(1, "dies")
		require.LessOrEqual(t, l.untilLate(t), 10)

		l.Fence("dies")
		l.pass(5, nil)
		l.write(3, "long")
		l.write(1, "dies")
		l.write(10, "long")
		behind := l.report.Transactions[0]
		require.True(t, behind.ID == "dies" && behind.Notable && behind.BehindPause.Known, "%+v", behind)
	})
}

func TestAnUnexplainedWriterIsLateOnceItIsProbablyHanging(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.Authorizer = true
		l.pass(900, func() { l.Write(stranger, 0) })
		require.Empty(t, l.late)
		l.pass(10, func() { l.Write(stranger, 0) })
		require.Len(t, l.late, 1)
	})
}

func TestAnOccasionalLongTransactionIsLateOnce(t *testing.T) {
	const id = "mixed-0-0" // of Flink's shape, as a StatefulSet can make it
	for _, silent := range []bool{false, true} {
		overTime(t, func(t *testing.T, l *timelapse) {
			l.register(id, 5*time.Minute)
			l.commitAfter(5, id)
			l.commitAfter(5, id)
			for range 13 {
				for range 8 {
					l.commitAfter(2, id)
				}
				if l.write(1, id); silent {
					l.pass(39, nil)
				} else {
					l.write(39, id)
				}
				l.End(id, true)
			}
			require.Len(t, l.late, 1)
			require.Zero(t, l.streak)
		})
	}
}

// One record in two minutes on average, with checkpoints as far apart.
func TestASparseFlinkJobIsLateAtMostTwiceInItsFirstDay(t *testing.T) {
	for seed := range max(*histories/500, 1) {
		overTime(t, func(t *testing.T, l *timelapse) {
			random := rand.New(rand.NewPCG(seed, 0))
			l.pass(random.IntN(5), nil)
			for n := range 720 {
				id := fmt.Sprint("sparse-0-", n)
				l.register(id, 15*time.Minute)
				l.pass(120, func() {
					if random.IntN(120) == 0 {
						l.Open(id, 0)
					}
				})
				l.End(id, true)
				delete(l.Txns, fmt.Sprint("sparse-0-", n-1))
			}
			require.LessOrEqual(t, len(l.late), 2, "seed %d", seed)
		})
	}
}

func TestWithDescribeOnlyHangsDoNotBecomeUsual(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.ProducersHidden = true
		for _, lasts := range []int{1800, 1800, 1800, 600, 10} {
			l.Write(stranger, 0)
			require.LessOrEqual(t, l.untilLate(t), 10)
			l.pass(lasts, nil)
			require.True(t, l.report.Holds[0].WritesHidden)
			l.Mark(stranger, 0)
			l.pass(10, nil)
		}
	})
}

func TestWithNoIDThePartitionLearns(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.register(someUUID, time.Minute)
		for range 4 {
			l.write(1, someUUID)
			l.pass(19, nil)
			l.End(someUUID, true)
		}
		require.Len(t, l.late, 1)
		require.Empty(t, l.report.Applications)
	})
}

func TestAPersonsScrapeMakesNoSilence(t *testing.T) {
	overTime(t, func(t *testing.T, l *timelapse) {
		l.register("steady", 10*second)
		l.write(5, "steady")
		require.False(t, holdOn(l.after(3*second), 0).Pause.Known)
		require.Equal(t, known(interval), holdOn(l.after(2*second), 0).Pause)
	})
}

func TestOneOutlierFadesAndANightlyRunDoesNot(t *testing.T) {
	var h habit
	now := time.Unix(1_800_000_000, 0)
	learnInAnHour := func(duration time.Duration) time.Duration {
		now = now.Add(time.Hour)
		h.learn(duration, 0, now, now)
		return h.usual(now).Duration
	}
	for _, step := range [][2]time.Duration{{2, 2}, {600, 600}, {2, 600}, {3, 3}, {500, 500}, {2, 500}, {2, 500}} {
		require.Equal(t, step[1]*second, learnInAnHour(step[0]*second))
	}
	for range 44 {
		learnInAnHour(second)
	}
	require.Equal(t, 3*second, h.usual(now).Duration, "only one of the long hours is within two days")
	require.False(t, h.usual(now.Add(49*time.Hour)).Exists())
}
