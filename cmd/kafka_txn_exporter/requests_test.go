package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// forgetTransactions makes every open transaction look like a hang.
func forgetTransactions(cluster *kafkatest.Fake) {
	kafkatest.Answer(cluster, func(*kmsg.ListTransactionsRequest) kmsg.Response { return &kmsg.ListTransactionsResponse{} })
}

func TestOnlyReadsAreSent(t *testing.T) {
	cluster := heldCluster(t)
	sent := cluster.CountRequests()
	kafkatest.Answer(cluster, func(req *kmsg.MetadataRequest) kmsg.Response {
		if req.Version < 4 || req.AllowAutoTopicCreation {
			t.Errorf("this request could create a topic: %+v", req)
		}
		return nil
	})
	watch(t, cluster).UntilSeries(blocker)
	forgetTransactions(cluster)
	watch(t, cluster).UntilSeries(blocker, "cause", "hanging")
	require.ElementsMatch(t, []string{
		"ApiVersions", "Metadata", "ListOffsets", "DescribeProducers", "ListTransactions", "DescribeTransactions",
		"DescribeACLs", "DescribeConfigs", "ListGroups", "OffsetFetch",
	}, slices.Collect(maps.Keys(sent())))
}

func TestRequestsDoNotGrowWithPartitions(t *testing.T) {
	requests := func(topics int) int {
		var names []string
		for n := range topics {
			names = append(names, fmt.Sprint("t", n))
		}
		cluster := kafkatest.StartFake(t, 3, kfake.SeedTopics(20, names...))
		for n := range 30 + topics/5 { // enough to give every broker some
			topic, partition := names[n%topics], int32(n%20)
			cluster.Producer(fmt.Sprint("id", n), time.Minute).Open(topic, partition)
			cluster.Commit(fmt.Sprint("group", n), topic, partition, 0)
		}
		sent, exporter := cluster.CountRequests(), watch(t, cluster)
		require.EqualValues(t, 20*topics, exporter.Scrape().Value("watched_partitions"))
		sent()
		fewest := 1000 // kafka-go adds a refresh of its broker list at random times.
		for range 5 {
			exporter.Until(30*time.Second, func(page exportertest.Page) bool {
				requests := kafkatest.Total(sent())
				listed := page.Has("open_transactions") // A busy machine can make the exporter space its listings.
				if listed {
					fewest = min(fewest, requests)
				}
				return listed
			})
		}
		return fewest
	}
	small, large := requests(5), requests(500)
	require.Equal(t, small, large)
	require.LessOrEqual(t, large, 30)
}

// The fake cluster lists every id on every broker, as two real ones can while a coordinator moves.
func TestOnlyAnIDThatNoBrokerOwnsRefreshesTheMetadata(t *testing.T) {
	cluster := heldCluster(t)
	exporter := watch(t, cluster)
	exporter.Scrape()
	var refreshes atomic.Int32
	kafkatest.Answer(cluster, func(req *kmsg.MetadataRequest) kmsg.Response {
		if req.Topics == nil {
			refreshes.Add(1)
		}
		return nil
	})
	exporter.Scrape()
	exporter.Scrape()
	require.Zero(t, refreshes.Load())

	kafkatest.Answer(cluster, func(req *kmsg.DescribeTransactionsRequest) kmsg.Response {
		return &kmsg.DescribeTransactionsResponse{TransactionStates: []kmsg.DescribeTransactionsResponseTransactionState{
			{TransactionalID: req.TransactionalIDs[0], ErrorCode: kerr.NotCoordinator.Code},
		}}
	})
	exporter.Scrape()
	exporter.Scrape()
	require.EqualValues(t, 1, refreshes.Load())
}

func TestOverlappingScrapesShareOneCollection(t *testing.T) {
	cluster := heldCluster(t)
	exporter := watch(t, cluster)
	exporter.Scrape()
	sent := cluster.CountRequests()
	cluster.Delay(0, 100*time.Millisecond)

	// The scraper that starts the collection hangs up.
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+exporter.Addr+"/metrics", nil)
	require.NoError(t, err)
	_, err = http.DefaultClient.Do(req) //nolint:bodyclose // There is no response.
	require.ErrorIs(t, err, context.DeadlineExceeded)

	pages := make([]exportertest.Page, 50)
	var scrapers sync.WaitGroup
	for n := range pages {
		scrapers.Go(func() { pages[n] = exporter.Scrape() })
	}
	scrapers.Wait()
	for _, page := range pages {
		require.Len(t, page.Find("partition_gap_offsets"), 3)
	}
	require.LessOrEqual(t, sent()["ListTransactions"], 2*3)
}

func TestCostlyListingsAreSpacedAndProveNothingInBetween(t *testing.T) {
	cluster := heldCluster(t, kfake.SeedTopics(1, "other"))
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
