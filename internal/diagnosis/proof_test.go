package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka_txn_exporter/internal/scripttest"
)

func TestAHangNeedsTwoCollectionsASecondApart(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.Write(stranger, 0)
		cause := func(d time.Duration) Cause { return holdOn(w.after(d), 0).Cause }
		require.Equal(t, Unknown, cause(0))
		require.Equal(t, Unknown, cause(999*time.Millisecond))
		require.Equal(t, Hanging, cause(time.Millisecond))

		for _, key := range []kmsg.Key{kmsg.ListTransactions, kmsg.DescribeTransactions, kmsg.DescribeACLs, kmsg.DescribeProducers, kmsg.ListOffsets, kmsg.Metadata} {
			w.failing(key)
			require.Equal(t, Unknown, cause(interval), key.Name())
			w.failing()
			require.Equal(t, Hanging, cause(interval), key.Name())
		}
		w.moveCoordinator()
		w.Rotate(partition(0))
		require.Equal(t, Hanging, cause(interval))
		require.Equal(t, 71*second, holdOn(w.after(interval), 0).Duration, "it was one hold throughout")
	})
}

func TestAKnownIDNeedsOnlyItsOwnCoordinatorAndNoListing(t *testing.T) {
	inWorld(t, 1, func(t *testing.T, w *world) {
		w.Authorizer = true
		w.Register("owner", 7, time.Minute)
		w.Write(7, 0)
		w.after(0)
		w.failing(kmsg.ListTransactions)
		hold := holdOn(w.after(interval), 0)
		require.Equal(t, Hanging, hold.Cause)
		require.Equal(t, "owner", hold.Blocker.TransactionalID)

		w.Brokers[2].Unreachable = true
		require.Equal(t, errNoAgreement.Error(), holdOn(w.after(interval), 0).Doubt, "it is in sync, and may have taken over")
		w.FallBehind(partition(0), 2)
		w.FallBehind(scripttest.StatePartition(0), 2)
		w.Publish()
		require.Equal(t, Hanging, holdOn(w.after(interval), 0).Cause)
	})
}

func TestOnlyAnUnexplainedHoldBeyondTheLongestTimeoutIsProbablyHanging(t *testing.T) {
	inWorld(t, 3, func(t *testing.T, w *world) {
		w.Authorizer, w.MaxTimeout = true, 20*second
		w.Write(stranger, 0)
		w.open(1, 1, 20*second)
		w.Step(idOf(1), true) // It stays in PrepareCommit.
		w.open(2, 2, 20*second)
		w.Step(idOf(2), true)
		w.HiddenIDs[idOf(2)] = true
		w.after(0)
		require.False(t, holdOn(w.after(20*second), 0).ProbablyHanging)

		w.Rotate(scripttest.StatePartition(0))
		report := w.after(second)
		for p, probably := range []bool{true, false, true} {
			require.Equal(t, Unknown, holdOn(report, p).Cause)
			require.Equal(t, probably, holdOn(report, p).ProbablyHanging, p)
		}

		w.restart()
		w.failing(kmsg.DescribeConfigs)
		w.after(0)
		require.False(t, holdOn(w.after(time.Hour), 0).ProbablyHanging, "the longest timeout is never assumed")
	})
}
