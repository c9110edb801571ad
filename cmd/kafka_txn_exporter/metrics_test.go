package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/diagnosis"
)

// BenchmarkPage renders and compresses 20,000 series of 5,000 groups.
func BenchmarkPage(b *testing.B) {
	var report diagnosis.Report
	lag := diagnosis.Lag{Readable: 20, OldestUnread: diagnosis.Maybe[time.Duration]{Value: time.Second, Known: true}}
	for n := range 5000 {
		report.Groups = append(report.Groups, diagnosis.Group{Name: fmt.Sprintf("group-%04d", n), Topics: []diagnosis.GroupTopic{{
			Topic: fmt.Sprint("topic-", n%100), Consumed: diagnosis.Maybe[int64]{Known: true}, Lag: diagnosis.Maybe[diagnosis.Lag]{Value: lag, Known: true},
		}}})
	}
	handler := newMetricsHandler(nil)
	b.ReportAllocs()
	for b.Loop() {
		_, err := handler.page(new(report), expfmt.NewFormat(expfmt.TypeTextPlain), handler.own.Gather)
		require.NoError(b, err)
	}
}
