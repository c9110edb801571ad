package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

func TestGarbageIsCollectedAfterAScrape(t *testing.T) {
	t.Setenv("GOGC", "off")
	watch(t, kafkatest.StartFake(t, 1)).Until(time.Minute, func(page exportertest.Page) bool { return page.Value("go_gc_duration_seconds_count") > 0 })
}

func TestACostlyChoreIsDoneLessOften(t *testing.T) {
	for cost, want := range map[time.Duration]int{5 * time.Millisecond: 12, 45 * time.Millisecond: 3} {
		synctest.Test(t, func(t *testing.T) {
			var c chore
			done := 0
			for range 12 {
				c.doUnlessResting(func() { done++; time.Sleep(cost) })
				time.Sleep(5 * time.Second)
			}
			require.Equal(t, want, done, cost)
		})
	}
}
