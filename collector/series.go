package collector

import "github.com/prometheus/client_golang/prometheus"

// emitter sends series to a channel, or adds them to a text page. With neither, it only counts them.
type emitter struct {
	ch    chan<- prometheus.Metric
	page  *textPage
	count int
}

func (emit *emitter) value(m metric, value float64, labels ...string) {
	switch emit.count++; {
	case emit.page != nil:
		emit.page.add(m, value, labels)
	case emit.ch != nil:
		values := make([]string, len(labels))
		for n, label := range labels {
			values[n] = labelText(label)
		}
		emit.ch <- prometheus.MustNewConstMetric(m.desc, m.kind, value, values...)
	}
}

// other is for a metric that is no gauge or counter.
func (emit *emitter) other(m prometheus.Metric) {
	if emit.page != nil {
		emit.page.others = append(emit.page.others, m)
	} else {
		emit.ch <- m
	}
}
