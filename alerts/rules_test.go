// Package alerts_test checks the shipped Prometheus and Alertmanager files with their own tools.
package alerts_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/proctest"
)

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type rule struct {
	Record        string            `json:"record,omitempty"`
	Alert         string            `json:"alert,omitempty"`
	Expr          string            `json:"expr"`
	For           string            `json:"for,omitempty"`
	KeepFiringFor string            `json:"keep_firing_for,omitempty" yaml:"keep_firing_for"`
	Labels        map[string]string `json:"labels,omitempty"`
	Annotations   map[string]string `json:"annotations,omitempty"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func load(t *testing.T, path string, into any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(read(t, path)), into), path)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// save writes JSON, which is also YAML, and returns the path.
func save(t *testing.T, path string, content any) string {
	t.Helper()
	data, err := json.Marshal(content)
	require.NoError(t, err)
	write(t, path, string(data))
	return path
}

func shippedGroups(t *testing.T) []group {
	t.Helper()
	var groups []group
	for _, path := range proctest.Glob(t, "*.rules.yml") {
		var file struct{ Groups []group }
		load(t, path, &file)
		groups = append(groups, file.Groups...)
	}
	return groups
}

func rules(t *testing.T) []rule {
	t.Helper()
	var all []rule
	for _, g := range shippedGroups(t) {
		all = append(all, g.Rules...)
	}
	return all
}

func alertRules(t *testing.T) []rule {
	t.Helper()
	alerts := slices.DeleteFunc(rules(t), func(r rule) bool { return r.Alert == "" })
	require.NotEmpty(t, alerts)
	return alerts
}

func alertRule(t *testing.T, name string) rule {
	t.Helper()
	alerts := alertRules(t)
	i := slices.IndexFunc(alerts, func(r rule) bool { return r.Alert == name })
	require.GreaterOrEqual(t, i, 0, "no alert is called %s", name)
	return alerts[i]
}

func isTemplate(annotation string) bool { return strings.Contains(annotation, "{{") }

func TestPrometheusConfig(t *testing.T) {
	out := promtool(t, "check", "config", "prometheus.yml")
	for _, path := range proctest.Glob(t, "*.rules.yml") {
		assert.Contains(t, out, path)
	}
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	var tests string
	for _, path := range proctest.Glob(t, "*_test.go") {
		tests += read(t, path)
	}
	manual := read(t, proctest.RepoPath("docs/alerts.md"))
	for _, r := range alertRules(t) {
		assert.Regexp(t, `\.says\(\d+, "`+strings.TrimPrefix(r.Alert, "KafkaTxn")+`"`, tests, "no test of the annotations of %s", r.Alert)
		assert.Contains(t, manual, "(runbooks/"+r.Alert+".md)")
		assert.Equal(t, "docs/runbooks/"+r.Alert+".md", r.Annotations["runbook"])
		assert.Contains(t, r.Annotations["runbook_url"], "/"+r.Alert+".md")
		assert.NotEmpty(t, r.Annotations["dashboard_url"], r.Alert)
		assert.Regexp(t, `(?s)## Meaning.+## Impact.+## Diagnosis.+## Mitigation`, read(t, proctest.RepoPath(r.Annotations["runbook"])))
	}
}

func TestOnlyAHangOrAnOverdueTransactionOffersAnAbort(t *testing.T) {
	var offering []string
	for _, r := range alertRules(t) {
		for name, text := range r.Annotations {
			if strings.Contains(text, " abort --") {
				offering = append(offering, r.Alert+" "+name)
			}
		}
	}
	assert.Equal(t, []string{"KafkaTxnHanging commands", "KafkaTxnCoordinatorStuck description"}, offering)

	for _, path := range proctest.Glob(t, proctest.RepoPath("docs/runbooks/*.md")) {
		assert.Equal(t, slices.Contains([]string{"KafkaTxnHanging.md", "KafkaTxnCoordinatorStuck.md"}, filepath.Base(path)),
			strings.Contains(read(t, path), " abort --"), path)
	}
}

func TestDefaultsMatchTheExporter(t *testing.T) {
	defaults := map[string]float64{}
	for _, r := range rules(t) {
		if r.Record == "kafka_txn:default_threshold" {
			value, err := strconv.ParseFloat(strings.TrimSuffix(r.Expr, " * kafka_txn:in_use"), 64)
			require.NoError(t, err)
			require.NotContains(t, defaults, r.Labels["name"])
			defaults[r.Labels["name"]] = value
		}
	}
	late := rules(t)[slices.IndexFunc(rules(t), func(r rule) bool { return r.Record == "kafka_txn:late" })].Expr
	assert.Contains(t, late, fmt.Sprint("kafka_txn:usual_transactions >= ", diagnosis.KnownAfter, ")"))
	assert.Contains(t, late, fmt.Sprint("timeout_seconds >= ", diagnosis.ExpiringShare, "\n"))
	assert.Subset(t, defaults, map[string]float64{
		"late_seconds":             diagnosis.LateAfter.Seconds(),
		"late_timeout_share":       diagnosis.LateTimeoutShare,
		"stand_in_timeout_seconds": diagnosis.StandInTimeout.Seconds(),
		"usual_factor":             diagnosis.UsualFactor,
		"large_gap_offsets":        diagnosis.LargeGap,
	})
}
