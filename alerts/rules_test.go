// Package alerts_test checks the shipped Prometheus and Alertmanager files with their own tools.
package alerts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"kafka_txn_exporter/internal/diagnosis"
	"kafka_txn_exporter/internal/proctest"
)

type rule struct {
	Record, Alert, Expr string
	KeepFiringFor       time.Duration `yaml:"keep_firing_for"`
	Labels, Annotations map[string]string
}

// alert is in the form that Alertmanager gives to templates.
type alert struct {
	Status      string
	Labels      map[string]string `yaml:"exp_labels"`
	Annotations map[string]string `yaml:"exp_annotations"`
}

func load(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, into), path)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

// promtool is the pinned one, unless PROMTOOL names another release.
func promtool(t *testing.T, args ...string) string {
	t.Helper()
	program := os.Getenv("PROMTOOL")
	if program == "" {
		program = proctest.Tool(t, "promtool")
	}
	return run(t, program, args...)
}

func rules(t *testing.T) []rule {
	t.Helper()
	var all []rule
	for _, path := range proctest.Glob(t, "*.rules.yml") {
		var file struct{ Groups []struct{ Rules []rule } }
		load(t, path, &file)
		for _, group := range file.Groups {
			all = append(all, group.Rules...)
		}
	}
	return all
}

func alertRules(t *testing.T) []rule {
	t.Helper()
	var alerts []rule
	for _, r := range rules(t) {
		if r.Alert != "" {
			alerts = append(alerts, r)
		}
	}
	require.NotEmpty(t, alerts)
	return alerts
}

// expected gives the alerts that rule tests expect, and so what Prometheus really sends.
func expected(t *testing.T, pattern string) map[string][]alert {
	t.Helper()
	byName := map[string][]alert{}
	for _, path := range proctest.Glob(t, pattern) {
		var file struct {
			Tests []struct {
				Checks []struct {
					Alertname string
					Alerts    []alert `yaml:"exp_alerts"`
				} `yaml:"alert_rule_test"`
			}
		}
		load(t, path, &file)
		for _, test := range file.Tests {
			for _, check := range test.Checks {
				byName[check.Alertname] = append(byName[check.Alertname], check.Alerts...)
			}
		}
	}
	return byName
}

func TestPrometheusConfig(t *testing.T) {
	out := promtool(t, "check", "config", "prometheus.yml")
	for _, path := range proctest.Glob(t, "*.rules.yml") {
		assert.Contains(t, out, path)
	}
}

func TestRules(t *testing.T) {
	for _, path := range proctest.Glob(t, "tests/*.yml") {
		if strings.HasSuffix(path, ".rules.yml") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, promtool(t, "test", "rules", path), "SUCCESS")
		})
	}
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	tested := expected(t, "tests/*.yml")
	manual, err := os.ReadFile(proctest.RepoPath("docs/alerts.md"))
	require.NoError(t, err)
	for _, r := range alertRules(t) {
		assert.NotEmpty(t, tested[r.Alert], "no test of the annotations of %s", r.Alert)
		assert.Contains(t, string(manual), "(runbooks/"+r.Alert+".md)")
		assert.Equal(t, "docs/runbooks/"+r.Alert+".md", r.Annotations["runbook"])
		runbook, err := os.ReadFile(proctest.RepoPath(r.Annotations["runbook"]))
		require.NoError(t, err)
		assert.Regexp(t, `(?s)## Meaning.+## Impact.+## Diagnosis.+## Mitigation`, string(runbook))
	}
}

func TestOnlyAHangOffersAnAbort(t *testing.T) {
	var offering []string
	for _, r := range alertRules(t) {
		for name, text := range r.Annotations {
			if strings.Contains(text, "kafka-transactions") {
				offering = append(offering, r.Alert+" "+name)
			}
		}
	}
	assert.Equal(t, []string{"KafkaTxnHanging commands"}, offering)

	for _, path := range proctest.Glob(t, proctest.RepoPath("docs/runbooks/*.md")) {
		runbook, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, filepath.Base(path) == "KafkaTxnHanging.md", strings.Contains(string(runbook), " abort --"), path)
	}
}

func TestDefaultsMatchTheExporter(t *testing.T) {
	defaults := map[string]float64{}
	for _, r := range rules(t) {
		if r.Record == "kafka_txn:default_threshold" {
			value, err := strconv.ParseFloat(strings.TrimSuffix(r.Expr, " * kafka_txn:held_topics"), 64)
			require.NoError(t, err)
			require.NotContains(t, defaults, r.Labels["name"])
			defaults[r.Labels["name"]] = value
		}
	}
	assert.Subset(t, defaults, map[string]float64{
		"late_seconds":             diagnosis.LateAfter.Seconds(),
		"late_timeout_share":       diagnosis.LateTimeoutShare,
		"stand_in_timeout_seconds": diagnosis.StandInTimeout.Seconds(),
		"usual_factor":             diagnosis.UsualFactor,
	})
}
