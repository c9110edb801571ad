package collector

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	dto "github.com/prometheus/client_model/go"

	"kafka_txn_exporter/internal/diagnosis"
)

// maxLabelBytes fits any topic name. Clients can choose ids of 32,767 bytes.
const maxLabelBytes = 256

// metric describes one family.
type metric struct {
	name, help string
	kind       dto.MetricType
	labels     []string
}

func newMetric(kind dto.MetricType, name, help string, labels []string) *metric {
	return &metric{name: "kafka_txn_" + name, help: help, kind: kind, labels: labels}
}

func gauge(name, help string, labels ...string) *metric {
	return newMetric(dto.MetricType_GAUGE, name, help, labels)
}

func counter(name, help string, labels ...string) *metric {
	return newMetric(dto.MetricType_COUNTER, name, help, labels)
}

// page builds constant metrics in client_golang's data model. It does without a Registry,
// whose per-series checks and sorting would cost more than the rest of a scrape.
type page struct {
	byMetric map[*metric]*dto.MetricFamily
	// While capped, series are counted and not added.
	capped  bool
	dropped int

	lastNames, lastValues []string
	lastLabels            []*dto.LabelPair
}

func newPage() *page { return &page{byMetric: map[*metric]*dto.MetricFamily{}} }

func (p *page) add(m *metric, value float64, labels ...string) {
	if p.capped {
		p.dropped++
		return
	}
	series := p.series(m, labels)
	if m.kind == dto.MetricType_COUNTER {
		series.Counter = &dto.Counter{Value: new(value)}
	} else {
		series.Gauge = &dto.Gauge{Value: new(value)}
	}
}

// seconds adds a duration, if it is known.
func (p *page) seconds(m *metric, d diagnosis.Maybe[time.Duration], labels ...string) {
	if d.Known {
		p.duration(m, d.Value, labels...)
	}
}

// duration is rounded to milliseconds: more digits would be noise that compresses badly.
func (p *page) duration(m *metric, d time.Duration, labels ...string) {
	p.add(m, float64(d.Milliseconds())/1000, labels...)
}

func (p *page) series(m *metric, values []string) *dto.Metric {
	family := p.byMetric[m]
	if family == nil {
		family = &dto.MetricFamily{Name: &m.name, Help: &m.help, Type: &m.kind}
		p.byMetric[m] = family
	}
	series := &dto.Metric{Label: p.labels(m.labels, values)}
	family.Metric = append(family.Metric, series)
	return series
}

// labels shares one set of pairs among the neighbouring series of one subject.
func (p *page) labels(names, values []string) []*dto.LabelPair {
	if slices.Equal(values, p.lastValues) && slices.Equal(names, p.lastNames) {
		return p.lastLabels
	}
	p.lastNames, p.lastValues = names, append(p.lastValues[:0], values...)
	p.lastLabels = make([]*dto.LabelPair, len(names))
	for i := range names {
		p.lastLabels[i] = &dto.LabelPair{Name: &names[i], Value: new(labelText(values[i]))}
	}
	slices.SortFunc(p.lastLabels, func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
	return p.lastLabels
}

func (p *page) families() []*dto.MetricFamily {
	return slices.SortedFunc(maps.Values(p.byMetric), func(a, b *dto.MetricFamily) int { return strings.Compare(*a.Name, *b.Name) })
}

// labelText makes a client's name fit for a label. One that must be cut or
// repaired ends in a hash of the original, so that no two names become one.
func labelText(name string) string {
	if len(name) <= maxLabelBytes && utf8.ValidString(name) {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("...%x", hash[:8])
	return strings.ToValidUTF8(name[:min(len(name), maxLabelBytes-len(suffix))], "") + suffix
}

func number[T int32 | int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
