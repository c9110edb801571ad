package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/scripttest"
	"kafka_txn_exporter/internal/snapshot"
)

// hold has an id hold the partitions from first up to end.
func (w *world) hold(id string, first, end int) {
	w.Register(id, int64(first), time.Minute)
	for p := first; p < end; p++ {
		w.Open(id, p)
	}
}

func (w *world) afterTwoScrapes() *Report {
	w.after(interval)
	return w.after(interval)
}

func countHolds(report *Report, detail Detail) map[string]int {
	counts := map[string]int{}
	for _, hold := range report.Holds {
		if hold.Detail == detail {
			counts[hold.Blocker.Application]++
		}
	}
	return counts
}

func TestEachIncidentGetsSeriesAndKeepsThem(t *testing.T) {
	inWorld(t, 420, func(t *testing.T, w *world) {
		w.after(0)
		w.hold("wide", 0, 210)
		require.Equal(t, map[string]int{"wide": 200}, countHolds(w.afterTwoScrapes(), Detailed))
		w.hold("later", 210, 420)
		require.Equal(t, map[string]int{"wide": 200, "later": 1}, countHolds(w.after(second), Detailed), "also before it is late")
		report := w.afterTwoScrapes()
		require.Equal(t, map[string]int{"wide": 200, "later": 1}, countHolds(report, Detailed))
		require.ElementsMatch(t, []HeldPartitions{{"wide", "t", 210}, {"later", "t", 210}}, report.HeldPartitions)

		w.End("wide", true)
		require.Equal(t, map[string]int{"later": 1}, countHolds(w.after(interval), Detailed), "more alerts would notify again")
	})
}

func TestIncidentsShareTheLimitAndARestartTracesTheRest(t *testing.T) {
	inWorld(t, 530, func(t *testing.T, w *world) {
		w.after(0)
		w.hold("a", 0, 300)
		w.hold("b", 300, 500)
		w.hold("c", 500, 530)
		report := w.afterTwoScrapes()
		require.Equal(t, map[string]int{"a": 85, "b": 85, "c": 30}, countHolds(report, Detailed))
		require.Empty(t, countHolds(report, Traced))
		w.restart()
		require.Equal(t, map[string]int{"a": 100}, countHolds(w.after(interval), OverLimit), "those can have had no alert")
	})
}

func TestTheLimitHidesNoProducersHang(t *testing.T) {
	inWorld(t, 220, func(t *testing.T, w *world) {
		w.after(0)
		w.hold("wide", 0, 210)
		w.after(10 * second)
		w.after(interval)
		for p := 210; p < 220; p++ {
			w.Write(stranger+int64(p), p)
		}
		w.after(interval)
		require.Equal(t, map[string]int{"wide": 200, "": 10}, countHolds(w.after(interval), Detailed))
	})
}

func TestTheLimitHidesNoLargeGap(t *testing.T) {
	inWorld(t, 300, func(t *testing.T, w *world) {
		w.hold("wide", 0, 300)
		w.Logs[299].End += LargeGap
		require.Equal(t, Detailed, holdOn(w.after(0), 299).Detail)
	})
}

func TestOnlyWhatMayHaveAnAlertIsUndecided(t *testing.T) {
	inWorld(t, 6, func(t *testing.T, w *world) {
		w.Rotate(scripttest.StatePartition(0)) // to broker 1, which also leads partitions 0 and 3
		w.Phases[0] = scripttest.Coordinating
		w.hold("job", 0, 1)
		require.Zero(t, w.after(0).Undecided)
		w.Brokers[1].Unreachable = true
		require.Equal(t, Undecided{[]snapshot.Partition{partition(0)}, []Maybe[int32]{known[int32](0)}}, w.after(interval).Undecided)
		w.restart()
		require.Equal(t, Undecided{[]snapshot.Partition{partition(0), partition(3)}, []Maybe[int32]{known[int32](0)}}, w.after(interval).Undecided)

		w.Brokers[1].Unreachable = false
		w.failing(kmsg.DescribeTransactions)
		require.Len(t, w.after(interval).Undecided.Coordinators, 1, "its transactions were listed, but not described")
		w.failing()
		require.Zero(t, w.after(interval).Undecided)
	})
}
