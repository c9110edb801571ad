package exportertest

import (
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

const prefix = "kafka_txn_"

// Page is a parsed scrape. Its methods take metric names without the
// prefix kafka_txn_, and labels as alternating names and values.
type Page struct {
	Text    string
	Samples model.Vector

	t testing.TB
}

// Parse fails the test on a duplicate series or a negative value: no page may have either.
func Parse(t testing.TB, text string) Page {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	require.NoError(t, err)
	page := Page{Text: text, t: t}
	seen := map[model.Fingerprint]bool{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		require.NoError(t, err)
		for _, sample := range samples {
			if id := sample.Metric.Fingerprint(); seen[id] || sample.Value < 0 {
				t.Fatalf("duplicate or negative: %s", sample)
			} else {
				seen[id] = true
			}
		}
		page.Samples = append(page.Samples, samples...)
	}
	return page
}

// Find returns the series of a metric that have these labels.
func (p Page) Find(name string, labels ...string) (found model.Vector) {
	for _, sample := range p.Samples {
		actual := string(sample.Metric[model.MetricNameLabel])
		matches := actual == prefix+name || actual == name
		for i := 0; matches && i < len(labels); i += 2 {
			matches = string(sample.Metric[model.LabelName(labels[i])]) == labels[i+1]
		}
		if matches {
			found = append(found, sample)
		}
	}
	return found
}

// Has reports whether there is such a series.
func (p Page) Has(name string, labels ...string) bool { return len(p.Find(name, labels...)) > 0 }

func (p Page) one(name string, labels []string) *model.Sample {
	p.t.Helper()
	found := p.Find(name, labels...)
	if len(found) != 1 {
		p.t.Fatalf("%d series of %s%q on this page:\n%s", len(found), name, labels, p)
	}
	return found[0]
}

// Value is the value of the one such series.
func (p Page) Value(name string, labels ...string) float64 {
	p.t.Helper()
	return float64(p.one(name, labels).Value)
}

// Label is one label of the one such series.
func (p Page) Label(label, name string, labels ...string) string {
	p.t.Helper()
	return string(p.one(name, labels).Metric[model.LabelName(label)])
}

// String shows the exporter's own series.
func (p Page) String() string {
	var own strings.Builder
	for line := range strings.Lines(p.Text) {
		if strings.HasPrefix(line, prefix) && !strings.Contains(line, "collector_duration") && own.Len() < 8000 {
			own.WriteString(line)
		}
	}
	return own.String()
}
