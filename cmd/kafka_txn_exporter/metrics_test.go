package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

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
		_, err := handler.page(new(report), expfmt.NewFormat(expfmt.TypeTextPlain), noOwnMetrics)
		require.NoError(b, err)
	}
}

func TestPagesThatAreRenderedAtOnceShareNothing(t *testing.T) {
	var clusters errgroup.Group
	for cluster := range 4 {
		clusters.Go(func() error {
			handler := newMetricsHandler(nil)
			for _, topics := range []int{300, 1, 0, 40, 300, 2} {
				report, want := &diagnosis.Report{}, []string{}
				for n := range topics {
					name := fmt.Sprint("cluster-", cluster, "-", n)
					report.Topics, want = append(report.Topics, diagnosis.Topic{Name: name}), append(want, name)
				}
				for _, kind := range []expfmt.FormatType{expfmt.TypeTextPlain, expfmt.TypeProtoDelim} {
					named, err := topicsOnPage(handler, report, expfmt.NewFormat(kind))
					if err != nil {
						return err
					}
					assert.ElementsMatch(t, want, named)
				}
			}
			return nil
		})
	}
	require.NoError(t, clusters.Wait())
}

func topicsOnPage(handler *metricsHandler, report *diagnosis.Report, format expfmt.Format) (topics []string, err error) {
	page, err := handler.page(report, format, noOwnMetrics)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(page))
	if err != nil {
		return nil, err
	}
	for decoder := expfmt.NewDecoder(unzipped, format); ; {
		var family dto.MetricFamily
		if err := decoder.Decode(&family); errors.Is(err, io.EOF) {
			return topics, nil
		} else if err != nil {
			return nil, err
		}
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if label.GetName() == "topic" {
					topics = append(topics, label.GetValue())
				}
			}
		}
	}
}

func noOwnMetrics() []byte { return nil }
