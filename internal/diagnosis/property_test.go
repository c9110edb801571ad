package diagnosis

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/snapshot"
)

// Producers below firstHung always tell their coordinator. The others never do.
const firstHung = 100

func TestRandomInterleavings(t *testing.T) {
	provenHangs, liveHolds := 0, 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(3)
		w.skew = []time.Duration{0, 10 * time.Minute, -10 * time.Minute}[seed%3]
		traffic := func() {
			w.now = w.now.Add(time.Duration(1+random.IntN(20)) * time.Millisecond)
			producer, p := random.Int64N(4), random.IntN(len(w.logs))
			switch txn := w.txns[producer]; {
			case random.IntN(5) == 0:
				w.logs[p].end++
			case random.IntN(3) == 0 && (txn == nil || !txn.State.Completing()):
				w.open(producer, p, time.Minute)
			default:
				w.step(producer, random.IntN(4) > 0)
			}
		}
		trouble := func() {
			traffic()
			switch p := random.IntN(len(w.logs)); random.IntN(150) {
			case 0:
				w.write(firstHung+random.Int64N(3), p)
			case 1, 2:
				w.logs[p].epoch++
				w.relayout()
			case 3:
				w.stateEpoch++
			case 4:
				w.logs[p].start = w.logs[p].lso() + (w.logs[p].end-w.logs[p].lso())/2
			}
		}

		w.between = trouble
		for range 60 {
			hidden, moving := random.IntN(10) == 0, random.IntN(10) == 0
			w.fails = func(read string) bool { return read == "acl" && hidden || read != "acl" && random.IntN(25) == 0 }
			if random.IntN(40) == 0 {
				w.restart()
			}
			w.now = w.now.Add(time.Duration(random.IntN(3000)) * time.Millisecond)
			report := w.Diagnose(w.snapshotDuring(moving))
			requireSane(t, seed, report)
			for _, hold := range report.Holds {
				if hold.Cause == Ongoing {
					liveHolds++
				}
			}
		}

		// With everything in sight for two collections, each hang that blocks a partition is proven.
		w.between = func() {}
		w.failing()
		w.logs[0].end++
		w.after(time.Second)
		report := w.after(time.Second)
		requireSane(t, seed, report)
		for p := range w.logs {
			log := &w.logs[p]
			if blocker, found := (&snapshot.Held{Producers: log.open}).Blocker(log.lso()); found && blocker.ID >= firstHung && log.lso() < log.end {
				require.Equal(t, Hanging, holdOn(report, p).Cause, "seed %d", seed)
				require.Equal(t, blocker.StartOffset, holdOn(report, p).Blocker.Producer.Value.StartOffset)
				provenHangs++
			}
		}
	}
	require.Greater(t, provenHangs, 100)
	require.Greater(t, liveHolds, 1000)
}

// snapshotDuring can move the coordinator during a snapshot, which then lists nothing and shows no error.
func (w *world) snapshotDuring(move bool) *snapshot.Snapshot {
	if !move {
		return w.snapshot()
	}
	w.stateEpoch++
	txns, between := w.txns, w.between
	w.txns, w.between = nil, func() {}
	snap := w.snapshot()
	w.txns, w.between = txns, between
	w.stateEpoch++
	return snap
}

func requireSane(t *testing.T, seed uint64, report *Report) {
	durations := []time.Duration{report.Interval}
	for _, hold := range report.Holds {
		if hold.Cause == Hanging && hold.Blocker.Producer.Value.ID < firstHung {
			t.Fatalf("seed %d: a live transaction is called hanging: %+v", seed, hold)
		}
		durations = append(durations, hold.Verified, hold.Duration-hold.Verified, hold.Usual.Value)
	}
	for _, txn := range report.Transactions {
		durations = append(durations, txn.Verified, txn.Age-txn.Verified, txn.Idle.Value, txn.Completing.Value, 5*time.Minute-txn.Verified)
	}
	for _, d := range durations {
		if d < 0 {
			t.Fatalf("seed %d: a value is out of range in %+v", seed, report)
		}
	}
}
