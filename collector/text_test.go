package collector

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/diagnosis"
)

func TestWriteTextGivesTheLinesOfARegistry(t *testing.T) {
	report := &diagnosis.Report{LateHolds: []diagnosis.LateHolds{{Topic: "orders", Count: 1, Sum: time.Minute}}}
	values := []int64{0, -1, 999_999, 1_000_000, 123_456_789, math.MaxInt64}
	for n, name := range []string{"", `a"b`, `back\slash`, "new\nline", "zażółć", "\xff", strings.Repeat("long", 100), "} 1\n# TYPE"} {
		report.Topics = append(report.Topics, diagnosis.Topic{Name: name, Produced: values[n%len(values)], Skew: some(float64(n) / 3)})
		report.Unsafe = append(report.Unsafe, diagnosis.Unsafe{Setting: "s", Topic: name, Application: name})
	}

	var page strings.Builder
	rest, err := WriteText(&page, report)
	require.NoError(t, err)
	registry := prometheus.NewRegistry()
	registry.MustRegister(rest)
	families, err := registry.Gather()
	require.NoError(t, err)
	require.Len(t, families, 1, "the histogram")
	_, err = expfmt.MetricFamilyToText(&page, families[0])
	require.NoError(t, err)

	require.ElementsMatch(t, strings.Split(text(t, report), "\n"), strings.Split(page.String(), "\n"))
	require.NotRegexp(t, `# HELP .*\\`, read(t, golden), "WriteText escapes no help")
}
