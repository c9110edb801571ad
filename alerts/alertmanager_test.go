package alerts_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

func amtool(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, proctest.Tool(t, "amtool"), args...)
}

// render gives the title and the text of one notification.
func render(t *testing.T, status string, alerts ...alert) (title, text string) {
	t.Helper()
	alerts = slices.Clone(alerts)
	for i := range alerts {
		alerts[i].Status = status
	}
	data, err := json.Marshal(map[string]any{
		"Status": status, "Alerts": alerts, "CommonLabels": map[string]string{"cluster": "prod", "severity": "critical"},
	})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "data.json")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	title, text, _ = strings.Cut(amtool(t, "template", "render", "--template.glob=*.tmpl", "--template.data="+path,
		"--template.text={{ template `kafka_txn.title` . }}\n{{ template `kafka_txn.text` . }}"), "\n")
	return title, text
}

func TestAlertmanagerConfig(t *testing.T) {
	assert.Regexp(t, `1 templates\s+SUCCESS`, amtool(t, "check-config", "alertmanager.yml"))
}

func TestRoutes(t *testing.T) {
	receivers := map[string]string{"critical": "critical", "warning": "warning", "info": "nobody"}
	for _, r := range alertRules(t) {
		severity := r.Labels["severity"]
		got := amtool(t, "config", "routes", "test", "--config.file=alertmanager.yml", "alertname="+r.Alert, "severity="+severity)
		assert.Equal(t, receivers[severity], strings.TrimSpace(got), r.Alert)
	}
}

// An inhibited alert that outlasts its inhibitor would notify just as the incident ends.
func TestInhibitorsOutlastTheirTargets(t *testing.T) {
	var config struct {
		Rules []struct {
			Source []string `yaml:"source_matchers"`
			Target []string `yaml:"target_matchers"`
		} `yaml:"inhibit_rules"`
	}
	load(t, "alertmanager.yml", &config)
	require.NotEmpty(t, config.Rules)
	byName := map[string]rule{}
	for _, r := range alertRules(t) {
		byName[r.Alert] = r
	}
	named := func(matchers []string) []string {
		names := regexp.MustCompile(`KafkaTxn\w+`).FindAllString(strings.Join(matchers, " "), -1)
		require.NotEmpty(t, names)
		require.Subset(t, byName, names)
		return names
	}
	for _, inhibit := range config.Rules {
		for _, source := range named(inhibit.Source) {
			for _, target := range named(inhibit.Target) {
				assert.Greater(t, byName[source].KeepFiringFor, byName[target].KeepFiringFor, "%s inhibits %s", source, target)
			}
		}
	}
}

func TestOneAlertIsShownInFull(t *testing.T) {
	hang := expected(t, "tests/partitions.yml")["KafkaTxnHanging"][0]
	title, text := render(t, "firing", hang)
	assert.Equal(t, "[CRITICAL] 1 firing: Kafka transactions on prod", title)
	a := hang.Annotations
	assert.Equal(t, strings.Join([]string{a["summary"], a["description"], a["commands"], "Runbook: " + a["runbook"]}, "\n"), strings.TrimSpace(text))

	title, text = render(t, "resolved", hang)
	assert.Equal(t, "[RESOLVED]: Kafka transactions on prod", title)
	assert.Equal(t, "Resolved: "+a["summary"], strings.TrimSpace(text))
}

func TestAHundredAlertsStayShort(t *testing.T) {
	stalls := slices.Repeat(expected(t, "tests/partitions.yml")["KafkaTxnPartitionStalled"][:1], 100)
	title, text := render(t, "firing", stalls...)
	assert.Contains(t, title, "100 firing")
	assert.Equal(t, 3, strings.Count(text, stalls[0].Annotations["description"]))
	assert.Equal(t, 20, strings.Count(text, stalls[0].Annotations["summary"]))
	assert.Contains(t, text, "... 100 in all.")

	_, text = render(t, "resolved", stalls...)
	assert.Equal(t, 20, strings.Count(text, "Resolved: "))
	assert.Contains(t, text, "... 100 resolved in all.")
}

func TestHostileNamesStayText(t *testing.T) {
	hostile := expected(t, "tests/hostile.yml")
	id := hostile["KafkaTxnNearTimeout"][0].Labels["transactional_id"]
	require.Contains(t, id, "<!channel>")
	quoted := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)
	for name, alerts := range hostile {
		_, text := render(t, "firing", alerts[0])
		_, resolved := render(t, "resolved", alerts[0])
		assert.NotRegexp(t, "[<>&`]", text+resolved, name)
		shown, err := strconv.Unquote(quoted.FindString(text))
		require.NoError(t, err, text)
		assert.Equal(t, id, shown, name)
	}
}

func TestCopiedCommandsGetTheirArguments(t *testing.T) {
	_, text := render(t, "firing", expected(t, "tests/hostile.yml")["KafkaTxnHanging"][0])
	stubs := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(stubs, "kafka-transactions.sh"), []byte("#!/bin/sh\nprintf '[%s]' \"$@\"\n"), 0o700))
	var calls []string
	for _, line := range regexp.MustCompile(`(?m)^kafka-transactions.*`).FindAllString(text, -1) {
		calls = append(calls, run(t, "sh", "-c", fmt.Sprintf("cd %q; PATH=.; %s", stubs, line)))
	}
	assert.Equal(t, []string{
		"[--bootstrap-server][kafka-2:9092][find-hanging][--topic=orders][--partition][0][--max-transaction-timeout][0]",
		"[--bootstrap-server][kafka-2:9092][abort][--topic=orders][--partition][0][--start-offset][100]",
	}, calls)
}
