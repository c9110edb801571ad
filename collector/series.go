package collector

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// series is a constant metric that shares its labels with its neighbours.
// MustNewConstMetric copies them for each, which is a large part of a scrape's cost.
type series struct {
	desc   *prometheus.Desc
	kind   prometheus.ValueType
	labels []*dto.LabelPair
	value  float64
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	if out.Label = s.labels; s.kind == prometheus.CounterValue {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}

func sendTo(ch chan<- prometheus.Metric) emitter {
	var lastNames, lastValues []string
	var pairs []*dto.LabelPair
	return func(m metric, value float64, labels ...string) {
		if !slices.Equal(labels, lastValues) || !slices.Equal(m.labels, lastNames) {
			lastNames, lastValues, pairs = m.labels, append(lastValues[:0], labels...), labelPairs(m.labels, labels)
		}
		ch <- &series{m.desc, m.kind, pairs, value}
	}
}

func labelPairs(names, values []string) []*dto.LabelPair {
	pairs := make([]*dto.LabelPair, len(names))
	for i := range names {
		pairs[i] = &dto.LabelPair{Name: &names[i], Value: new(labelText(values[i]))}
	}
	slices.SortFunc(pairs, func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
	return pairs
}
