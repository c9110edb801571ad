package collector

import (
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

func sendTo(ch chan<- prometheus.Metric) emitter {
	return func(m metric, value float64, labels ...string) { ch <- &series{m, labels, value} }
}
