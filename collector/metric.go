package collector

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/diagnosis"
)

const prefix = "kafka_txn_"

// maxLabelBytes fits any topic name. Clients can choose ids of 32,767 bytes.
const maxLabelBytes = 256

// metric is a gauge or a counter.
type metric = *family

type family struct {
	desc   *prometheus.Desc
	number int // in the order of declaration
	name   string
	header string // its HELP and TYPE lines
	kind   prometheus.ValueType
	order  []label // by name
}

type label struct {
	place   int    // among the values that are emitted
	opening string // the text before its value
}

// families is how many have been declared.
var families int

// catalog lists the metrics of one collector as they are declared, for its Describe.
type catalog []*prometheus.Desc

func (c *catalog) desc(name, help string, labels ...string) *prometheus.Desc {
	*c = append(*c, prometheus.NewDesc(prefix+name, help, labels, nil))
	return (*c)[len(*c)-1]
}

func (c *catalog) gauge(name, help string, labels ...string) metric {
	return c.add(prometheus.GaugeValue, name, help, labels)
}

func (c *catalog) counter(name, help string, labels ...string) metric {
	return c.add(prometheus.CounterValue, name, help, labels)
}

func (c *catalog) add(kind prometheus.ValueType, name, help string, labels []string) metric {
	m := &family{desc: c.desc(name, help, labels...), number: families, name: prefix + name, kind: kind}
	m.header = fmt.Sprintf("# HELP %s %s\n# TYPE %[1]s %[3]s\n", m.name, help, strings.ToLower(kind.ToDTO().String()))
	families++
	separator := "{"
	for _, name := range slices.Sorted(slices.Values(labels)) {
		m.order, separator = append(m.order, label{slices.Index(labels, name), separator + name + `="`}), `",`
	}
	return m
}

func (c *catalog) describe(ch chan<- *prometheus.Desc) {
	for _, desc := range *c {
		ch <- desc
	}
}

// duration is rounded to milliseconds: more digits would be noise that compresses badly.
func (emit *emitter) duration(m metric, d time.Duration, labels ...string) {
	emit.value(m, float64(d.Milliseconds())/1000, labels...)
}

func (emit *emitter) durationIfKnown(m metric, d diagnosis.Maybe[time.Duration], labels ...string) {
	if d.Known {
		emit.duration(m, d.Value, labels...)
	}
}

// presentIf emits a series whose presence is the fact.
func (emit *emitter) presentIf(fact bool, m metric, labels ...string) {
	if fact {
		emit.value(m, 1, labels...)
	}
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

// numberIfKnown is a label value.
func numberIfKnown(n diagnosis.Maybe[int32]) string {
	if !n.Known {
		return ""
	}
	return number(n.Value)
}

func ratio(r float64) float64 { return math.Round(r*1e6) / 1e6 }

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
