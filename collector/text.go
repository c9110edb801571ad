package collector

import (
	"io"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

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
	// One subject is written, which compresses it, while the next is rendered. No two share a metric.
	rendered, written := make(chan []byte, families), make(chan error)
	go func() { written <- writeAll(w, rendered) }()
	for _, s := range subjects(report) {
		s.collect(&emitter{page: page})
		for _, n := range page.begun {
			rendered <- page.families[n]
		}
		page.begun = page.begun[:0]
	}
	close(rendered)
	for n, lines := range page.families {
		if page.families[n] = lines[:0]; cap(lines) > 4*len(lines) { // It has shrunk.
			page.families[n] = nil
		}
	}
	rest, page.others = page.others, nil
	return rest, <-written
}

func writeAll(w io.Writer, parts <-chan []byte) error {
	for part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// textPage keeps the lines of each metric together, as the format demands.
type textPage struct {
	families [][]byte // by family.number
	begun    []int    // the families of the current subject
	others   metrics
}

// sparePage is kept because a sync.Pool would lose it between two scrapes.
var sparePage atomic.Pointer[textPage]

func (p *textPage) add(m metric, value float64, labels []string) {
	text := p.families[m.number]
	if len(text) == 0 {
		text, p.begun = append(text, m.header...), append(p.begun, m.number)
	}
	text = append(text, m.name...)
	for _, label := range m.order {
		text = appendLabel(append(text, label.opening...), labels[label.place])
	}
	if len(m.order) > 0 {
		text = append(text, '"', '}')
	}
	if text = append(text, ' '); value == math.Trunc(value) && math.Abs(value) < 1e6 { // the same digits, sooner
		text = strconv.AppendInt(text, int64(value), 10)
	} else {
		text = strconv.AppendFloat(text, value, 'g', -1, 64)
	}
	text = append(text, '\n')
	p.families[m.number] = text
}

func appendLabel(text []byte, value string) []byte {
	plain := len(value) <= maxLabelBytes
	for n := 0; plain && n < len(value); n++ {
		plain = plainByte[value[n]]
	}
	if !plain {
		value = escaper.Replace(labelText(value))
	}
	return append(text, value...)
}

// plainByte is true of those that are text by themselves, and need no escape.
var plainByte = func() (plain [256]bool) {
	for b := range utf8.RuneSelf {
		plain[b] = escaper.Replace(string(rune(b))) == string(rune(b))
	}
	return plain
}()

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// metrics collects what has been collected before.
type metrics []prometheus.Metric

func (metrics) Describe(chan<- *prometheus.Desc) {}

func (all metrics) Collect(ch chan<- prometheus.Metric) {
	for _, m := range all {
		ch <- m
	}
}
