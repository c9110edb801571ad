package kafka

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/kafkatest"
)

func request(b *Broker, req kmsg.Request, within time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	_, err := b.Request(ctx, req)
	return err
}

func TestEachNewConnectionMustNameTheCluster(t *testing.T) {
	own := kafkatest.StartFake(t, 1, kfake.ClusterID("own"))
	broker := NewBroker(own.Addrs[0], "own", Security{}, new(Meter))
	defer broker.Close()
	require.NoError(t, request(broker, &kmsg.ListGroupsRequest{}, time.Minute))

	own.Server.Close()
	addr, err := net.ResolveTCPAddr("tcp", own.Addrs[0])
	require.NoError(t, err)
	sent := kafkatest.StartFake(t, 1, kfake.ClusterID("other"), kfake.Ports(addr.Port)).CountRequests()
	require.Equal(t, OtherClusterError{Want: "own", Got: "other"}, request(broker, &kmsg.ListGroupsRequest{}, time.Minute))
	require.Zero(t, sent()["ListGroups"])
}

func TestAThrottleTimeIsWaitedOutOrNamed(t *testing.T) {
	const throttle = time.Second
	cluster := kafkatest.StartFake(t, 1)
	var requests atomic.Int32
	kafkatest.Answer(cluster, func(*kmsg.ListGroupsRequest) kmsg.Response {
		requests.Add(1)
		return &kmsg.ListGroupsResponse{ThrottleMillis: int32(throttle.Milliseconds())}
	})
	broker := NewBroker(cluster.Addrs[0], "", Security{}, new(Meter))
	defer broker.Close()
	start := time.Now()
	require.NoError(t, request(broker, &kmsg.ListGroupsRequest{}, time.Minute))
	require.ErrorIs(t, request(broker, &kmsg.ListGroupsRequest{}, throttle/10), ErrThrottled)
	require.EqualValues(t, 1, requests.Load())
	require.NoError(t, request(broker, &kmsg.ListGroupsRequest{}, time.Minute))
	require.GreaterOrEqual(t, time.Since(start), throttle)

	require.ErrorIs(t, broker.explain(context.DeadlineExceeded), ErrThrottled)
	broker.throttledUntil.Store(new(time.Now().Add(-quotaMemory)))
	require.ErrorIs(t, broker.explain(context.DeadlineExceeded), ErrNoAnswer)
}

func TestAReplyDoesNotChangeWithTheNext(t *testing.T) {
	cluster := kafkatest.StartFake(t, 1)
	kafkatest.Answer(cluster, func(req *kmsg.DescribeGroupsRequest) kmsg.Response {
		members := []kmsg.DescribeGroupsResponseGroupMember{{MemberAssignment: []byte(req.Groups[0])}}
		return &kmsg.DescribeGroupsResponse{Groups: []kmsg.DescribeGroupsResponseGroup{{Members: members}}}
	})
	broker := NewBroker(cluster.Addrs[0], "", Security{}, new(Meter))
	defer broker.Close()
	require.NoError(t, request(broker, &kmsg.DescribeGroupsRequest{Groups: []string{strings.Repeat("x", 1000)}}, time.Minute))

	first, err := broker.Request(t.Context(), &kmsg.DescribeGroupsRequest{Groups: []string{"one"}})
	require.NoError(t, err)
	require.NoError(t, request(broker, &kmsg.DescribeGroupsRequest{Groups: []string{"two"}}, time.Minute))
	require.Equal(t, "one", string(first.(*kmsg.DescribeGroupsResponse).Groups[0].Members[0].MemberAssignment))
}

func TestTheMemoryForALargeReplyIsKeptOnlyWhileItIsNeeded(t *testing.T) {
	const large = 100_000
	cluster := kafkatest.StartFake(t, 1)
	kafkatest.Answer(cluster, func(*kmsg.OffsetFetchRequest) kmsg.Response {
		return &kmsg.OffsetFetchResponse{Groups: make([]kmsg.OffsetFetchResponseGroup, large)}
	})
	broker := NewBroker(cluster.Addrs[0], "", Security{}, new(Meter))
	defer broker.Close()
	keptAfter := func(req kmsg.Request) int {
		require.NoError(t, request(broker, req, time.Minute))
		return cap(broker.buffer.Load().bytes)
	}
	require.Greater(t, keptAfter(&kmsg.OffsetFetchRequest{}), large)
	require.Greater(t, keptAfter(MetadataOf()), large)
	for range oversizedFor {
		keptAfter(MetadataOf())
	}
	require.Less(t, keptAfter(MetadataOf()), large)
}
