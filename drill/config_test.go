//go:build drill

package drill

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"kafka_txn_exporter/internal/proctest"
)

// config is a directory with a copy of the shipped files, to change as a user would.
type config struct {
	t   *testing.T
	dir string
}

type object = map[string]any

func copyShippedConfig(t *testing.T) config {
	c := config{t, t.TempDir()}
	require.NoError(t, os.CopyFS(c.dir, os.DirFS(proctest.RepoPath("alerts"))))
	return c
}

func (c config) path(name string) string { return filepath.Join(c.dir, name) }

func (c config) edit(path string, change func(object)) {
	content, err := os.ReadFile(path)
	require.NoError(c.t, err)
	var file object
	require.NoError(c.t, yaml.Unmarshal(content, &file))
	change(file)
	content, err = json.Marshal(file) // JSON is YAML, and yaml.Marshal spoils an expression that starts with a space.
	require.NoError(c.t, err)
	require.NoError(c.t, os.WriteFile(path, content, 0o600))
}

func objects(list any) (found []object) {
	for _, item := range list.([]any) {
		found = append(found, item.(object))
	}
	return found
}

func (c config) editScrapeJob(change func(job object)) {
	c.edit(c.path("prometheus.yml"), func(file object) { change(objects(file["scrape_configs"])[0]) })
}

func (c config) editRuleGroups(change func(group object)) {
	for _, path := range proctest.Glob(c.t, c.path("*.rules.yml")) {
		c.edit(path, func(file object) {
			for _, group := range objects(file["groups"]) {
				change(group)
			}
		})
	}
}

func (c config) discoverTargets(file string) {
	c.editScrapeJob(func(job object) {
		delete(job, "static_configs")
		job["file_sd_configs"] = []object{{"files": []string{file}}}
	})
}

func (c config) setScrapeInterval(interval, timeout time.Duration) {
	c.editScrapeJob(func(job object) { job["scrape_interval"], job["scrape_timeout"] = interval.String(), timeout.String() })
}

func (c config) setRuleInterval(interval time.Duration) {
	c.editRuleGroups(func(group object) { group["interval"] = interval.String() })
}

// addRules takes a rule group's list of rules.
func (c config) addRules(rules string) {
	require.NoError(c.t, os.WriteFile(c.path("user.rules.yml"), []byte("groups: [{name: user, interval: 1s, rules: "+rules+"}]"), 0o600))
}

// labelEveryRule does what prometheus-operator can enforce.
func (c config) labelEveryRule(name, value string) {
	c.editRuleGroups(func(group object) {
		for _, rule := range objects(group["rules"]) {
			if rule["labels"] == nil {
				rule["labels"] = object{}
			}
			rule["labels"].(object)[name] = value
		}
	})
}

func (c config) sendAlertsTo(alertmanagers []string) {
	c.edit(c.path("prometheus.yml"), func(file object) {
		objects(file["alerting"].(object)["alertmanagers"])[0]["static_configs"] = []object{{"targets": alertmanagers}}
	})
}

// notify points the webhooks at a receiver, and adds a Slack message beside each, in the shipped templates.
func (c config) notify(r *receiver) {
	c.edit(c.path("alertmanager.yml"), func(file object) {
		for _, shipped := range objects(file["receivers"]) {
			if shipped["webhook_configs"] == nil {
				continue
			}
			objects(shipped["webhook_configs"])[0]["url"] = r.url + webhookPath
			shipped["slack_configs"] = []object{{
				"api_url": r.url + slackPath, "send_resolved": true,
				"title": `{{ template "kafka_txn.title" . }}`, "text": `{{ template "kafka_txn.text" . }}`,
				"channel": "{{ .CommonLabels.cluster }} {{ .CommonLabels.application }} {{ .Receiver }} {{ .Status }}",
			}}
		}
	})
}
