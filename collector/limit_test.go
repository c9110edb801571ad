package collector

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestTheCapKeepsALateTransactionAmongThousandsOfOlderHealthyOnes(t *testing.T) {
	const partitions, late = 5000, 3210
	layout := &snapshot.Layout{}
	layout.Add("t", [16]byte{}, make([]snapshot.Placement, partitions))
	start := time.Unix(1_800_000_000, 0)
	now := start
	collect := func() *snapshot.Snapshot {
		now = now.Add(5 * time.Second)
		snap := &snapshot.Snapshot{Time: now, Brokers: []snapshot.Broker{{Up: true}}, Layout: layout, Held: make([]*snapshot.Held, partitions)}
		snap.Coordinators = snapshot.Coordinators{From: now, To: now, Listed: []int32{0}}
		for p := range int32(partitions) {
			txn := snapshot.Transaction{
				ID: fmt.Sprint("id", p), ProducerID: int64(p), State: snapshot.Ongoing, Start: start.Add(6 * time.Second), Timeout: 15 * time.Minute,
				Partitions: []snapshot.Partition{{Topic: "t", Number: p}},
			}
			txn.Watched, txn.Indexes = txn.Partitions, []snapshot.Index{snapshot.Index(p)}
			if p == late {
				txn.Start, txn.Timeout = start.Add(49*time.Second), time.Minute
			}
			if snap.Offsets = append(snap.Offsets, snapshot.Offsets{Readable: true}); now.After(txn.Start) {
				snap.Offsets[p].HW, snap.Offsets[p].LEO = 9, 9
				snap.Held[p] = &snapshot.Held{Reading: snapshot.Read, Producers: []snapshot.Producer{{ID: int64(p)}}}
				snap.Coordinators.Transactions = append(snap.Coordinators.Transactions, txn)
			}
		}
		return snap
	}
	diagnoser := diagnosis.New(diagnosis.Options{DetailLimit: 10})
	for range 10 {
		diagnoser.Diagnose(collect(), 5*time.Second)
	}
	page := exportertest.Parse(t, text(t, diagnoser.Diagnose(collect(), 5*time.Second)))
	require.Len(t, page.Find("partition_blocker_info"), 10)
	require.EqualValues(t, 6, page.Value("partition_verified_gap_duration_seconds", "partition", fmt.Sprint(late)))
	require.EqualValues(t, 6, page.Value("transaction_age_seconds", "transactional_id", fmt.Sprint("id", late)))
	require.EqualValues(t, (partitions-10)*(12+8)-3, page.Value("dropped_series"), "the one that gave way keeps three series")
}

func TestRoutineHoldsCountAsTheyWouldOneByOne(t *testing.T) {
	hold := &diagnosis.Hold{
		Partition: snapshot.Partition{Topic: "t"}, Offsets: snapshot.Offsets{LEO: 1, Readable: true},
		Usual: diagnosis.Usual{Duration: time.Second, Transactions: 1}, Detail: diagnosis.OverLimit,
	}
	page := text(t, &diagnosis.Report{RoutineHolds: []diagnosis.RoutineHolds{{Like: hold, Count: 3}}})
	require.Equal(t, text(t, &diagnosis.Report{Holds: []*diagnosis.Hold{hold, hold, hold}}), page)
	require.Contains(t, page, "kafka_txn_dropped_series 24\n")
}
