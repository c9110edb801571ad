package collector

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// series is a constant metric that builds its protobuf only when asked, which WriteText never does.
type series struct {
	*family
	labelValues []string
	value       float64
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	for _, n := range s.order {
		out.Label = append(out.Label, &dto.LabelPair{Name: &s.labels[n], Value: new(labelText(s.labelValues[n]))})
	}
	if s.kind == prometheus.CounterValue {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}

// emitter sends series or, with no channel, only counts them.
type emitter struct {
	ch    chan<- prometheus.Metric
	count int
	// Series and their labels are allocated many at a time.
	series []series
	labels []string
}

const seriesPerAllocation = 64

func sendTo(ch chan<- prometheus.Metric) *emitter { return &emitter{ch: ch} }

func (emit *emitter) value(m metric, value float64, labels ...string) {
	if emit.count++; emit.ch == nil {
		return
	}
	if len(emit.series) == cap(emit.series) {
		emit.series = make([]series, 0, seriesPerAllocation)
	}
	if !slices.Equal(labels, emit.labels[max(len(emit.labels)-len(labels), 0):]) { // Neighbours mostly share them.
		if len(emit.labels)+len(labels) > cap(emit.labels) {
			emit.labels = make([]string, 0, seriesPerAllocation)
		}
		emit.labels = append(emit.labels, labels...)
	}
	emit.series = append(emit.series, series{m, emit.labels[len(emit.labels)-len(labels):], value})
	emit.ch <- &emit.series[len(emit.series)-1]
}
