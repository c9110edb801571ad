package collector

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

// WriteText writes the collectors' gauges and counters in Prometheus' text format, and returns a collector of
// their other metrics. A Registry gives the same lines, but hashes, sorts and copies each series to do so.
func WriteText(w io.Writer, collectors []prometheus.Collector) (rest prometheus.Collector, err error) {
	ch := make(chan prometheus.Metric, 256)
	go func() {
		defer close(ch)
		for _, c := range collectors {
			c.Collect(ch)
		}
	}()
	families := map[*family][]*series{}
	var others metrics
	for m := range ch {
		if s, ok := m.(*series); ok {
			families[s.family] = append(families[s.family], s)
		} else {
			others = append(others, m)
		}
	}

	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	for _, f := range slices.SortedFunc(maps.Keys(families), func(a, b *family) int { return cmp.Compare(a.name, b.name) }) {
		_, _ = out.WriteString("# HELP " + f.name + " " + f.help + "\n# TYPE " + f.name + " " + strings.ToLower(f.kind.ToDTO().String()) + "\n")
		for _, s := range families[f] {
			_, _ = out.Write(s.appendLine(out.AvailableBuffer()))
		}
	}
	return others, out.Flush()
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (s *series) appendLine(line []byte) []byte {
	line = append(line, s.name...)
	separator := byte('{')
	for _, n := range s.order {
		line = append(append(append(line, separator), s.labels[n]...), '=', '"')
		line, separator = append(append(line, escaper.Replace(labelText(s.labelValues[n]))...), '"'), ','
	}
	if len(s.order) > 0 {
		line = append(line, '}')
	}
	if line = append(line, ' '); s.value == math.Trunc(s.value) && math.Abs(s.value) < 1e6 { // the same digits, sooner
		return append(strconv.AppendInt(line, int64(s.value), 10), '\n')
	}
	return append(strconv.AppendFloat(line, s.value, 'g', -1, 64), '\n')
}

// metrics collects what has been collected before.
type metrics []prometheus.Metric

func (metrics) Describe(chan<- *prometheus.Desc) {}

func (all metrics) Collect(ch chan<- prometheus.Metric) {
	for _, m := range all {
		ch <- m
	}
}
