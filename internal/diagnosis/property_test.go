package diagnosis

import (
	"flag"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/snapshot"
)

var (
	histories = flag.Uint64("histories", 2000, "how many seeded histories TestNoLiveTransactionIsCalledHanging runs")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
)

// TestNoLiveTransactionIsCalledHanging asks more than its name says: each of the proof's two collections must be
// right on its own, unless the coordinators were made to forget during it. Else one would hide a gap in the other.
func TestNoLiveTransactionIsCalledHanging(t *testing.T) {
	var total tally
	for seed := *firstSeed; seed < *firstSeed+*histories && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) { newHistory(seed).run(t, &total) })
	}
	t.Logf("%d histories: %+v", *histories, total)
	for _, count := range []uint64{total.liveButUnexplained, total.disowned, total.unknownToAll} {
		require.Greater(t, count, *histories/20, "the histories must reach what they test")
	}
}

type tally struct{ liveButUnexplained, disowned, unknownToAll uint64 }

func (h *history) run(t *testing.T, total *tally) {
	for range 12 {
		time.Sleep(h.pause())
		if h.IntN(30) == 0 {
			h.restart()
		}
		for range h.IntN(6) {
			h.act()
		}
		began := time.Now()
		report := h.after(0)
		h.requireSane(t, report)
		for _, hold := range report.Holds {
			producer := hold.Blocker.Producer.Value
			key := openTransaction{hold.Number, producer.ID, producer.StartOffset}
			since, live := h.liveSince[key]
			if !live || since.After(began) || !hold.Blocker.Producer.Known {
				continue
			}
			// If it truly hung in an earlier collection, one in which the coordinators forget completes the proof.
			forgot := h.ForgetsUntil.After(began)
			if hold.Cause == Hanging && (!forgot || !h.hungBefore[key]) || hold.Doubt == errTooEarly.Error() && !forgot {
				t.Fatalf("seed %d: a live transaction passed for a hang: %+v", h.seed, hold)
			}
			if hold.Cause == Unknown {
				total.liveButUnexplained++
			}
		}
	}
	h.requireHangsProven(t, total)
}

// requireHangsProven ends all trouble. Two collections must then prove each hang that a ground covers,
// and two more each that another producer's transaction masked, once that has ended.
func (h *history) requireHangsProven(t *testing.T, total *tally) {
	h.calmDown()
	h.Write(h.Txns[h.anyID()].ProducerID, h.IntN(historyPartitions)) // Unless its transaction covers the partition, that hangs.
	h.after(time.Minute)                                             // A broker whose listing timed out is left alone for one collection.
	h.requireProvenInTwo(t, &tally{})
	for id := range h.Txns {
		h.End(id, true)
	}
	h.requireProvenInTwo(t, total)
}

func (h *history) masked(p int, blocker snapshot.Producer) bool {
	for _, txn := range h.Txns {
		if txn.State.Open() && txn.ProducerID != blocker.ID && slices.Contains(txn.Partitions, int32(p)) {
			return true
		}
	}
	return false
}

func (h *history) requireProvenInTwo(t *testing.T, total *tally) {
	h.after(time.Second)
	report := h.after(time.Second)
	h.requireSane(t, report)
	for p, log := range h.Logs {
		blocker, found := (&snapshot.Held{Producers: log.Open}).Blocker(log.LSO())
		if !found || log.LSO() == log.End || h.masked(p, blocker) {
			continue
		}
		provable, ground := !h.Authorizer, &total.unknownToAll
		for id, txn := range h.Txns {
			if txn.ProducerID == blocker.ID {
				provable, ground = !h.HiddenIDs[id] && !slices.Contains(txn.Partitions, int32(p)), &total.disowned
			}
		}
		hold := holdOn(report, p)
		if provable = provable && !h.NoStateLog; provable {
			*ground++
		}
		require.Equal(t, provable, hold.Cause == Hanging, "seed %d: %+v", h.seed, hold)
		if hold.Blocker.Producer.Known {
			require.Equal(t, blocker.StartOffset, hold.Blocker.Producer.Value.StartOffset, "seed %d", h.seed)
		} else { // A routine hold is put down to its transaction unread.
			require.Equal(t, blocker.ID, h.Txns[hold.Blocker.TransactionalID].ProducerID, "seed %d", h.seed)
		}
	}
}

func (h *history) requireSane(t *testing.T, report *Report) {
	var durations []time.Duration
	for _, hold := range report.Holds {
		durations = append(durations, hold.Verified, hold.Duration-hold.Verified, hold.Usual.Duration, hold.Usual.Pause, hold.Pause.Value)
	}
	for _, txn := range report.Transactions {
		// No history lasts five minutes, and a wrong clock is off by ten.
		durations = append(durations, txn.Verified, txn.Age-txn.Verified, txn.Idle.Value, txn.Completing.Value, 5*time.Minute-txn.Verified)
	}
	if len(durations) > 0 && slices.Min(durations) < 0 {
		t.Fatalf("seed %d: a value is out of range in %+v", h.seed, report)
	}
}
