package probe

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyASlowBrokerIsKeptOutOfTheReserve(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		waited []time.Duration // the first broker is the one asked
		want   time.Duration
	}{
		"slow":            {[]time.Duration{2500 * ms, 400 * ms, 500 * ms}, 3000 * ms},
		"one of two slow": {[]time.Duration{2500 * ms, 400 * ms}, 3000 * ms},
		"beside it":       {[]time.Duration{500 * ms, 400 * ms, 2500 * ms}, 3300 * ms},
		"all far away":    {[]time.Duration{2500 * ms, 2400 * ms, 1000 * ms}, 3300 * ms},
		"alone":           {[]time.Duration{2500 * ms}, 3300 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
			defer cancel()
			budget, start := &timeBudget{}, time.Now()
			budget.reset(ctx)
			brokers := make([]broker, len(c.waited))
			for n, waited := range c.waited {
				budget.spend(&brokers[n], waited)
			}
			require.Equal(t, 2*time.Second, budget.deadline(ctx, &brokers[0]).Sub(start), name)
			time.Sleep(2600 * ms)
			require.Equal(t, c.want, budget.deadline(ctx, &brokers[0]).Sub(start), name)
		})
	}
}
