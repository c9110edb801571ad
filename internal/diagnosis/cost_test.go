package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/scripttest"
)

const flinkTimeout = 15 * time.Minute

// reads counts the partitions that one collection asks about.
type reads struct{ offsets, tables, producers, largestReply int }

func (w *world) measure(after time.Duration) (r reads) {
	w.BeforeRequest = func(req scripttest.Request) error {
		switch req := req.Request.(type) {
		case *kmsg.ListOffsetsRequest:
			r.offsets += len(req.Topics[0].Partitions)
		case *kmsg.DescribeProducersRequest:
			reply := 0
			for _, p := range req.Topics[0].Partitions {
				r.tables, reply = r.tables+1, reply+w.Logs[p].Finished
			}
			r.producers, r.largestReply = r.producers+reply, max(r.largestReply, reply)
		}
		return nil
	}
	w.after(after)
	return r
}

func (w *world) cost() reads { return w.measure(interval) }

func (w *world) openAll() {
	for p := range w.Logs {
		w.open(1, p, flinkTimeout)
	}
}

// checkpoint runs one transaction over every partition, for two scrapes.
func (w *world) checkpoint() (total reads) {
	for range 2 {
		w.openAll()
		r := w.cost()
		total.offsets, total.tables = total.offsets+r.offsets, total.tables+r.tables
	}
	w.end(true)
	return total
}

func TestAPartitionIsReadAsOftenAsItChanges(t *testing.T) {
	inWorld(t, 30, func(t *testing.T, w *world) {
		w.after(0)
		require.Equal(t, reads{offsets: 30}, w.cost())
		w.Logs[0].End++
		require.Equal(t, reads{offsets: 31}, w.cost())
		w.open(1, 0, flinkTimeout)
		require.Equal(t, reads{offsets: 32}, w.cost())
		w.cost() // It has no usual, so its blocker is read once.
		require.Equal(t, reads{offsets: 31}, w.cost())
		w.end(true)
		w.cost()

		w.Rotate(partition(5))
		w.cost()
		require.Equal(t, reads{offsets: 30}, w.cost())
		r := w.measure(time.Minute)
		require.Equal(t, 30, r.offsets, "a refresh of the metadata forgets nothing")
		r = w.measure(time.Minute)
		require.Equal(t, 1, r.tables, "the survey reads only what has changed, or else one")
	})
}

func TestAHealthyJobWithALongTimeoutCostsNoProducers(t *testing.T) {
	inWorld(t, 24, func(t *testing.T, w *world) {
		w.after(0)
		for range KnownAfter + 1 {
			w.checkpoint()
		}
		require.Equal(t, reads{offsets: 2 * 3 * 24}, w.checkpoint())
	})
}

func TestADeadJobIsSilentBesideAnotherWriter(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"default": time.Minute, "long": flinkTimeout} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 6, func(t *testing.T, w *world) {
				w.after(0)
				for n := range 6 {
					w.open(1, n, timeout) // never where it wrote last
					w.open(1, 0, timeout)
					w.Logs[(n+3)%6].End++
					require.False(t, holdOn(w.after(interval), 0).Pause.Known)
				}
				w.open(1, 4, timeout)
				require.False(t, holdOn(w.after(interval), 0).Pause.Known)
				for p := range w.Logs {
					w.Logs[p].End++
				}
				require.Equal(t, known(interval), holdOn(w.after(interval), 0).Pause)
			})
		})
	}
}

func TestAMaskedHangIsProvenWithinTwoScrapesOfTheMasksEnd(t *testing.T) {
	for name, scrapesBehind := range map[string]int{"beneath it": -1, "behind it": 1, "behind it, unseen": 0} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, 1, func(t *testing.T, w *world) {
				w.after(0)
				for range KnownAfter + 1 {
					w.checkpoint()
				}
				if scrapesBehind < 0 {
					w.Write(stranger, 0)
				}
				w.open(1, 0, flinkTimeout)
				w.after(interval)
				if scrapesBehind >= 0 {
					w.Write(stranger, 0)
				}
				for range max(scrapesBehind, 0) {
					w.after(interval)
				}
				if w.end(true); scrapesBehind != 0 { // Otherwise the next would be a mask in its turn.
					w.open(1, 0, flinkTimeout)
				}
				w.after(interval)
				hold := holdOn(w.after(interval), 0)
				require.Equal(t, Hanging, hold.Cause)
				require.Empty(t, hold.Blocker.Application, "the healthy job is not blamed")
			})
		})
	}
}

func TestHugeTablesHarmNoOtherPartition(t *testing.T) {
	const huge, producers = 21, 100_000
	// The log ends are too low to give the size away in the second.
	for name, end := range map[string]int64{"expected": 1_000_000, "a surprise": 0} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, huge+1, func(t *testing.T, w *world) {
				for p := range huge {
					w.Logs[p].Finished, w.Logs[p].End = producers, end
					w.open(1, p, flinkTimeout)
				}
				w.Write(stranger, huge)
				if end > 0 {
					w.open(2, huge, flinkTimeout) // which masks it, so that reading it is no more urgent than the others
				}
				first := w.measure(0)
				if end > 0 {
					require.Equal(t, producers, first.largestReply)
				}
				require.Equal(t, Hanging, holdOn(w.after(interval), huge).Cause)

				for n := 0; n == 0 || !holdOn(w.report, 0).Pause.Known; n++ {
					require.Less(t, n, 4, "the dead job is found though others write to its partitions")
					for p := range huge {
						w.Logs[p].End++
					}
					r := w.measure(interval)
					require.LessOrEqual(t, r.largestReply, producers)
					require.Less(t, r.producers, huge*producers)
				}
			})
		})
	}
}

// BenchmarkDiagnose has every partition in a transaction, or none.
func BenchmarkDiagnose(b *testing.B) {
	for name, held := range map[string]int{"idle": 0, "held": 10_000} {
		b.Run(name, func(b *testing.B) {
			w := &world{Cluster: scripttest.New(3, 3, 10_000, 1)}
			w.restart()
			for p := range held {
				w.open(int64(p/20), p, flinkTimeout)
			}
			w.after(0)
			snap := w.collect()
			b.ReportAllocs()
			for b.Loop() {
				snap.Time = snap.Time.Add(time.Millisecond)
				w.Diagnose(snap, interval)
				w.Focus()
			}
		})
	}
}

func TestRoutineHoldsOverTheLimitAreSummedUpAndAReportNeverChanges(t *testing.T) {
	inWorld(t, 30, func(t *testing.T, w *world) {
		w.DetailLimit = 4
		w.after(0)
		w.checkpoint()
		w.openAll()
		report := w.after(interval)
		require.Len(t, report.Holds, 4)
		require.Len(t, report.RoutineHolds, 1)
		require.Equal(t, 30, report.Held())

		shown, like := *report.Holds[0], *report.RoutineHolds[0].Like
		w.openAll()
		w.after(interval)
		require.Equal(t, shown, *report.Holds[0])
		require.Equal(t, like, *report.RoutineHolds[0].Like)

		late := w.after(10 * time.Minute)
		require.Len(t, late.Holds, 30, "a notable hold is never summed up")
		require.Empty(t, late.RoutineHolds)
	})
}

func TestTheMemoryForAnIncidentsHoldsIsGivenBack(t *testing.T) {
	inWorld(t, 100, func(t *testing.T, w *world) {
		w.openAll()
		w.after(0)
		for range 3 {
			require.Len(t, w.after(3*time.Minute).Holds, 100)
		}
		w.end(true)
		for range 3 {
			w.after(interval)
		}
		require.Zero(t, cap(w.holds.claims), "each points to a hold")
		require.Zero(t, cap(w.holds.all))
		require.Zero(t, cap(w.Focus().Holds))
	})
}
