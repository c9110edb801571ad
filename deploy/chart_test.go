//go:build e2e

package deploy_test

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/proctest"
)

const (
	chart         = "helm/kafka-txn-exporter"
	minimalValues = "--set=image=exporter:test,cluster=payments,kafka.servers={kafka:9092},rules.enabled=true"
)

// helm is put there by make check-deploy.
var helm = proctest.RepoPath("bin", "tools", "helm")

// render returns a release's objects by kind.
func render(t *testing.T, release, chart string, args ...string) map[string]any {
	t.Helper()
	objects := map[string]any{}
	out := run(t, ".", helm, append([]string{"template", release, chart, minimalValues}, args...)...)
	for text := range strings.SplitSeq(out, "\n---\n") {
		object := parse[any](t, text)
		objects[at(object, "kind").(string)] = object
	}
	return objects
}

// promtool runs in a directory that has the rendered rules as rules.yml.
func promtool(t *testing.T, objects map[string]any, dir string, args ...string) {
	t.Helper()
	rules, err := yaml.Marshal(at(objects, "PrometheusRule", "spec"))
	require.NoError(t, err)
	write(t, filepath.Join(dir, "rules.yml"), string(rules))
	run(t, dir, proctest.Tool(t, "promtool"), args...)
}

func requireShippedFiles(t *testing.T, objects map[string]any) {
	t.Helper()
	var groups []any
	for _, path := range proctest.Glob(t, "../alerts/*.rules.yml") {
		groups = append(groups, at(parse[any](t, read(t, path)), "groups").([]any)...)
	}
	for _, group := range groups {
		for _, rule := range at(group, "rules").([]any) {
			rule.(map[string]any)["expr"] = strings.TrimSpace(at(rule, "expr").(string))
		}
	}
	require.Equal(t, groups, at(objects, "PrometheusRule", "spec", "groups"))
	for _, path := range proctest.Glob(t, "../dashboards/*.json") {
		require.JSONEq(t, read(t, path), at(objects, "ConfigMap", "data", filepath.Base(path)).(string))
	}
}

func TestChartLints(t *testing.T) {
	run(t, ".", helm, "lint", "--strict", chart, minimalValues, "--values=testdata/overrides.yaml")
}

func TestChartCarriesTheShippedFiles(t *testing.T) {
	objects := render(t, "a", chart)
	requireShippedFiles(t, objects)
	promtool(t, objects, t.TempDir(), "check", "rules", "rules.yml")

	packaged := t.TempDir()
	run(t, ".", helm, "package", chart, "--destination", packaged)
	require.Equal(t, objects, render(t, "a", proctest.Glob(t, packaged+"/*.tgz")[0]))
}

func TestChartOverridesThresholds(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "test.yml"), read(t, "testdata/overrides.test.yml"))
	promtool(t, render(t, "a", chart, "--values=testdata/overrides.yaml"), dir, "test", "rules", "test.yml")
}

func TestChartScrapesAsShipped(t *testing.T) {
	objects := render(t, "a", chart)
	endpoint := at(objects, "ServiceMonitor", "spec", "endpoints", 0)
	require.Equal(t, at(shippedScrape(t), "scrape_interval"), at(endpoint, "interval"))
	require.Equal(t, at(shippedScrape(t), "scrape_timeout"), at(endpoint, "scrapeTimeout"))
	require.Equal(t, map[string]any{"action": "replace", "targetLabel": "cluster", "replacement": "payments"}, at(endpoint, "relabelings", 0))
	require.Equal(t, at(objects, "Service", "spec", "ports", 0, "name"), at(endpoint, "port"))
	require.Equal(t, at(objects, "Service", "metadata", "labels"), at(objects, "ServiceMonitor", "spec", "selector", "matchLabels"))
	require.Equal(t, at(objects, "Deployment", "spec", "template", "metadata", "labels"), at(objects, "Service", "spec", "selector"))
}

func TestChartRunsAsNonRootWithASecret(t *testing.T) {
	objects := render(t, "a", chart, "--set=kafka.secretName=login,kafka.commandConfig=client.properties,serviceAccountName=msk")
	pod := at(objects, "Deployment", "spec", "template", "spec")
	container := at(pod, "containers", 0)
	require.Equal(t, true, at(pod, "securityContext", "runAsNonRoot"))
	require.Equal(t, "msk", at(pod, "serviceAccountName"))
	require.Equal(t, "login", at(pod, "volumes", 0, "secret", "secretName"))
	require.Equal(t, at(container, "volumeMounts", 0, "mountPath"), at(container, "workingDir"))
	require.Equal(t, []any{"--kafka.server=kafka:9092", "--kafka.command-config=client.properties"}, at(container, "args"))
}

// The exporter runs on the rendered file, and is scraped as the rendered monitor says.
func TestChartWithSeveralClusters(t *testing.T) {
	several := []string{"--values=testdata/clusters.yaml", "--set=rules.enabled=false,cluster=,kafka.servers=null", "--set=clusters.logs $1.servers=" + abandonedTransaction(t)}
	objects := render(t, "a", chart, several...)
	pod := at(objects, "Deployment", "spec", "template", "spec")
	mount := at(pod, "containers", 0, "volumeMounts", 0, "mountPath").(string)
	require.Equal(t, []any{"--config.file=" + mount + "/clusters.yml"}, at(pod, "containers", 0, "args"))
	require.Equal(t, at(objects, "ConfigMap", "metadata", "name"), at(pod, "volumes", 0, "projected", "sources", 0, "configMap", "name"))
	require.Equal(t, "logins", at(pod, "volumes", 0, "projected", "sources", 1, "secret", "name"))

	dir := t.TempDir()
	write(t, dir+"/clusters.yml", at(objects, "ConfigMap", "data", "clusters.yml").(string))
	write(t, dir+"/payments.properties", "bootstrap.servers="+abandonedTransaction(t))
	exporter := exportertest.Start(t, "--config.file="+dir+"/clusters.yml")
	endpoints := at(objects, "ServiceMonitor", "spec", "endpoints").([]any)
	require.Len(t, endpoints, 3)
	for n, label := range []string{"logs $$1", "payments"} {
		require.Equal(t, "/probe", at(endpoints[n], "path"))
		require.Equal(t, at(shippedScrape(t), "scrape_interval"), at(endpoints[n], "interval"))
		require.Equal(t, map[string]any{"action": "replace", "targetLabel": "cluster", "replacement": label}, at(endpoints[n], "relabelings", 0))
		untilFound(exporter.Cluster(at(endpoints[n], "params", "target", 0).(string)))
	}
	require.Equal(t, "job", at(endpoints[2], "relabelings", 0, "targetLabel"))

	annotations := func(objects map[string]any) any {
		return at(objects, "Deployment", "spec", "template", "metadata", "annotations")
	}
	require.NotEqual(t, annotations(objects), annotations(render(t, "a", chart, append(several, "--set=clusters.payments.detail_limit=5")...)), "a change replaces the pods")
}

func TestSecondReleaseDoesNotRepeatTheRules(t *testing.T) {
	require.Equal(t, []string{"Deployment", "Service", "ServiceMonitor"}, slices.Sorted(maps.Keys(render(t, "b", chart, "--set=rules.enabled=false"))))

	// Two that both claim the rules must collide, for Helm to refuse the second.
	for _, release := range []string{"a", "b"} {
		metadata := at(render(t, release, chart, "--namespace="+release, "--set=rules.namespace=monitoring"), "PrometheusRule", "metadata")
		require.Equal(t, "kafka-txn-exporter", at(metadata, "name"))
		require.Equal(t, "monitoring", at(metadata, "namespace"))
	}
}

func TestChartRefuses(t *testing.T) {
	objective := func(n int, fields ...string) string {
		entry := fmt.Sprintf("rules.topicFreshnessObjectives[%d].", n)
		return entry + strings.Join(fields, ","+entry)
	}
	for values, message := range map[string]string{
		"image=":                   "set image",
		"cluster=":                 "set cluster",
		"kafka.servers=null":       "set kafka.servers",
		"kafka.commandConfig=file": "needs kafka.secretName",
		"args={--sasl.password=x}": "--sasl.password-file",
		"clusters.a.servers=k:1":   "clusters replaces cluster",
		"cluster=,kafka.servers=null,clusters.a.sasl_password=x":            "sasl_password_file",
		"alertmanagerConfig.enabled=true":                                   "needs one named critical",
		"alertmanagerConfig.enabled=true,rules.enabled=false":               "in the release with rules.enabled=true",
		"alertmanagerConfig.enabled=true,rules.alertLabels.namespace=other": "matches no alert",
		"alertmanagerConfig.receivers[0].name=critical":                     "no effect without",
		"rules.enabled=null":                                   "exactly one release",
		"rules.threshold.late=1":                               "'threshold' not allowed",
		"rules.thresholds.stalled=1":                           "stalled is not one of",
		"rules.thresholds.stalled=30s":                         "want number",
		"rules.topicThresholds.orders.group_blocked_seconds=1": "group_blocked_seconds is not one of",
		"rules.enabled=false,rules.thresholds.late_seconds=1":  "no effect here",
		"rules.enabled=false,rules.alertLabels.team=a":         "no effect here",
		"rules.applicationThresholds.a.large_gap_offsets=1":    "large_gap_offsets is not one of",
		"rules.alertLabels.topic=a":                            "invalid propertyName 'topic'",
		"rules.links.grafana=grafana.example.com":              "does not match pattern",

		objective(0, "topic=a"):                                                           "missing property 'seconds'",
		objective(0, "topic=a.*", "seconds=1"):                                            "does not match pattern",
		objective(0, "topic=a", "seconds=1") + ",rules.enabled=false":                     "no effect here",
		objective(0, "topic=a", "seconds=1") + "," + objective(1, "topic=a", "seconds=2"): "is there twice",
	} {
		t.Run(values, func(t *testing.T) {
			t.Parallel()
			out, err := exec.Command(helm, "template", chart, minimalValues, "--set="+values).CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(out), message)
		})
	}
}
