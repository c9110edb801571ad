package main

import (
	"fmt"
	"maps"
	"slices"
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

// withStateLog gives the fake cluster a topic of that name, without which no hang is proven.
var withStateLog = kfake.SeedTopics(1, snapshot.StateTopic)

// forgetTransactions makes every broker a coordinator that knows no id.
func forgetTransactions(cluster *kafkatest.Fake) {
	kafkatest.Answer(cluster, func(*kmsg.ListTransactionsRequest) kmsg.Response { return &kmsg.ListTransactionsResponse{} })
	kafkatest.Answer(cluster, func(req *kmsg.DescribeTransactionsRequest) kmsg.Response {
		resp := &kmsg.DescribeTransactionsResponse{}
		for _, id := range req.TransactionalIDs {
			resp.TransactionStates = append(resp.TransactionStates, kmsg.DescribeTransactionsResponseTransactionState{
				TransactionalID: id, ErrorCode: kerr.TransactionalIDNotFound.Code,
			})
		}
		return resp
	})
	kafkatest.Answer(cluster, func(*kmsg.DescribeACLsRequest) kmsg.Response {
		return &kmsg.DescribeACLsResponse{ErrorCode: kerr.SecurityDisabled.Code}
	})
}

func TestOnlyReadsAreSent(t *testing.T) {
	cluster := heldCluster(t, withStateLog)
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
		// What is read once is spread over the first scrapes, and kafka-go refreshes its broker list at random times.
		fewest := 1000
		for range 25 {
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
