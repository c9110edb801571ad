package kafka

import (
	"context"
	"net"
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
