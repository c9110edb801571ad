package diagnosis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAWrongClockNeitherRaisesNorHidesAnAlert(t *testing.T) {
	for _, skew := range []time.Duration{10 * time.Minute, -10 * time.Minute} {
		inWorld(t, 2, func(t *testing.T, w *world) {
			w.Brokers[0].Skew = skew
			w.open(1, 0, time.Minute) // open before the exporter starts
			require.False(t, holdOn(w.after(second), 0).Late, skew)
			w.open(2, 1, time.Minute) // seen to begin, which shows that the clock is wrong
			report := w.after(interval)
			require.Equal(t, interval, holdOn(report, 0).Duration, skew)
			require.Zero(t, holdOn(report, 1).Duration, skew)
			w.after(interval)
			report = w.after(interval)
			require.True(t, holdOn(report, 0).Late && holdOn(report, 1).Late, skew)
		})
	}
}

func TestAgesCountOnceTheClockIsChecked(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.open(1, 0, time.Minute)
		hold := holdOn(w.after(20*second), 0)
		require.Equal(t, 20*second, hold.Duration)
		require.Zero(t, hold.Verified)
		w.open(2, 1, time.Minute)
		require.Equal(t, 25*second, holdOn(w.after(interval), 0).Verified)
	})
}

func TestAnInheritedAgeCountsOnceEveryClockThatMayHaveStampedItIsChecked(t *testing.T) {
	for skew, atLast := range map[time.Duration]time.Duration{0: 50 * second, -10 * time.Minute: 30 * second} {
		inWorld(t, 2, func(t *testing.T, w *world) {
			w.Brokers[0].Skew = skew
			w.open(1, 0, time.Hour)
			time.Sleep(15 * second)
			var verified []time.Duration
			for producer := range int64(3) { // Brokers 1, 2 and then 0 are seen to begin a transaction.
				w.moveCoordinator()
				w.after(interval)
				w.open(2+producer, 1, time.Hour)
				verified = append(verified, holdOn(w.after(interval), 0).Verified)
			}
			verified[2] = holdOn(w.after(interval), 0).Verified
			require.Equal(t, []time.Duration{5 * second, 15 * second, atLast}, verified, skew)
		})
	}
}

func TestATransactionThatMovedChecksNoClock(t *testing.T) {
	inWorld(t, 2, func(t *testing.T, w *world) {
		w.Brokers[0].Skew = -10 * time.Minute
		w.open(1, 0, time.Hour)
		w.after(0)
		w.moveCoordinator()
		w.open(2, 1, time.Hour) // stamped rightly by broker 1, and first seen on broker 0
		w.moveCoordinator()
		w.moveCoordinator()
		require.Equal(t, interval, holdOn(w.after(interval), 0).Verified)
	})
}
