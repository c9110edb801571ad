package main

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/snapshot"
)

func TestCostlyListingsAreSpacedAndProveNothingInBetween(t *testing.T) {
	cluster := heldCluster(t, withStateLog, kfake.SeedTopics(1, "other"))
	exporter := watch(t, cluster)
	untilAllHeld(exporter)
	sent := cluster.CountRequests()
	stop := kafkatest.Answer(cluster, func(*kmsg.ListTransactionsRequest) kmsg.Response {
		time.Sleep(60 * time.Millisecond)
		return nil
	})
	exporter.Until(10*time.Second, func(page exportertest.Page) bool { return page.Value("listing_pause_seconds") > 4 })
	stop()

	// No coordinator has been asked about this transaction yet, which must not make it a hang.
	sent()
	cluster.Producer("unlisted", time.Minute).Open("other", 0)
	exporter.For(2*time.Second, func(page exportertest.Page) {
		require.Len(t, page.Find(blocker, "cause", "ongoing"), 3, "known ids are still described")
		require.False(t, page.Has(blocker, "cause", "hanging"))
	})
	require.Zero(t, sent()["ListTransactions"])
	exporter.UntilSeries("transaction_age_seconds", "transactional_id", "unlisted")
}

func TestAListingThatTimesOutHoldsUpOnlyItsOwnBroker(t *testing.T) {
	t.Parallel()
	cluster := heldCluster(t, kfake.SleepOutOfOrder())
	exporter := watch(t, cluster)
	untilAllHeld(exporter)
	var listings [3]atomic.Int32
	var recovered atomic.Bool
	kafkatest.Answer(cluster, func(*kmsg.ListTransactionsRequest) kmsg.Response {
		broker := cluster.Server.CurrentNode()
		if listings[broker].Add(1); broker == 0 && !recovered.Load() {
			cluster.Server.SleepControl(func() { time.Sleep(3 * time.Second) })
		}
		return nil
	})
	scrapeListsTheOthers := func() exportertest.Page {
		before := listings[1].Load() + listings[2].Load()
		page := exporter.Scrape()
		require.Equal(t, before+2, listings[1].Load()+listings[2].Load())
		require.Len(t, page.Find(blocker, "cause", "ongoing"), 3)
		require.Zero(t, page.Value("listing_pause_seconds"), "a timeout is not a cost")
		return page
	}
	for listings[0].Load() < 3 {
		page := scrapeListsTheOthers()
		require.Zero(t, page.Value("collector_success", "collector", "transactions"), "the failure stands between listings")
		require.EqualValues(t, 1, page.Value("broker_up", "broker", "0"))
	}
	recovered.Store(true)
	scrapeListsTheOthers()
	require.EqualValues(t, 1, scrapeListsTheOthers().Value("collector_success", "collector", "transactions"))
}

func TestAnIncompleteListingProvesNoHang(t *testing.T) {
	for name, listing := range map[string]kmsg.ListTransactionsResponse{
		"loading":        {ErrorCode: kerr.CoordinatorLoadInProgress.Code},
		"inactive":       {ErrorCode: kerr.CoordinatorNotAvailable.Code},
		"unknown states": {UnknownStateFilters: []string{"Ongoing"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := heldCluster(t, withStateLog)
			require.NoError(t, cluster.Server.MoveTopicPartition(snapshot.StateTopic, 0, 0))
			kafkatest.Answer(cluster, func(*kmsg.ListTransactionsRequest) kmsg.Response {
				if cluster.Server.CurrentNode() == 0 {
					return new(listing)
				}
				return nil
			})
			forgetTransactions(cluster)
			exporter := watch(t, cluster)
			exporter.UntilSeries(blocker, "topic", "t0")
			exporter.For(1500*time.Millisecond, func(page exportertest.Page) {
				require.Equal(t, "unknown", page.Label("cause", blocker, "topic", "t0"))
				require.Zero(t, page.Value("collector_success", "collector", "transactions"))
			})
		})
	}
}

// Some Kafka-compatible servers keep their state elsewhere, and a broker that has none of it lists nothing.
func TestEmptyListingsWithNoStateLogProveNoHang(t *testing.T) {
	t.Parallel()
	cluster := heldCluster(t)
	forgetTransactions(cluster)
	exporter := watch(t, cluster)
	exporter.UntilSeries(blocker)
	exporter.For(2*time.Second, func(page exportertest.Page) {
		require.Len(t, page.Find(blocker, "cause", "unknown"), 3)
		require.True(t, page.Has("collector_unavailable", "collector", "hang_proof", "reason", "unsupported"))
		require.Zero(t, page.Value("hang_proof_available", "ground", "unknown_to_all"))
	})
	out, err := runOnce(t, "check", "--kafka.server="+cluster.Servers())
	require.NoError(t, err, out)
	require.Regexp(t, `closed +unknown_to_all.*\n +there is no __transaction_state`, out)
}
