package collector

import (
	"io"
	"math"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

// WriteText writes a report's gauges and counters in Prometheus' text format, and returns a collector of its
// other metrics. A Registry gives the same lines, but hashes, sorts and copies each series to do so.
func WriteText(w io.Writer, report *diagnosis.Report) (rest prometheus.Collector, err error) {
	page := sparePage.Swap(nil)
	if page == nil {
		page = &textPage{families: make([][]byte, families)}
	}
	defer sparePage.Store(page)
	for _, s := range subjects(report) {
		s.collect(&emitter{page: page})
	}
	for n, lines := range page.families {
		if err == nil {
			_, err = w.Write(lines)
		}
		if page.families[n] = lines[:0]; cap(lines) > 4*len(lines) { // It has shrunk.
			page.families[n] = nil
		}
	}
	rest, page.others = page.others, nil
	return rest, err
}

// textPage keeps the lines of each metric together, as the format demands.
type textPage struct {
	families [][]byte // by family.number
	others   metrics
}

// sparePage is kept because a sync.Pool would lose it between two scrapes.
var sparePage atomic.Pointer[textPage]

func (p *textPage) add(m metric, value float64, labels []string) {
	text := p.families[m.number]
	if len(text) == 0 {
		text = append(text, m.header...)
	}
	text = append(text, m.name...)
	separator := byte('{')
	for _, n := range m.order {
		text = append(append(append(text, separator), m.labels[n]...), '=', '"')
		text, separator = append(append(text, escaper.Replace(labelText(labels[n]))...), '"'), ','
	}
	if len(m.order) > 0 {
		text = append(text, '}')
	}
	if text = append(text, ' '); value == math.Trunc(value) && math.Abs(value) < 1e6 { // the same digits, sooner
		text = strconv.AppendInt(text, int64(value), 10)
	} else {
		text = strconv.AppendFloat(text, value, 'g', -1, 64)
	}
	text = append(text, '\n')
	p.families[m.number] = text
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// metrics collects what has been collected before.
type metrics []prometheus.Metric

func (metrics) Describe(chan<- *prometheus.Desc) {}

func (all metrics) Collect(ch chan<- prometheus.Metric) {
	for _, m := range all {
		ch <- m
	}
}
