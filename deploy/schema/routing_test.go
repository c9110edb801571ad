package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	alerting "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1alpha1"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// These are Alertmanager's own forms.
type (
	config struct {
		Route        route            `json:"route"`
		InhibitRules []inhibitRule    `json:"inhibit_rules"`
		Receivers    []map[string]any `json:"receivers"`
		Templates    []string         `json:"templates,omitempty"`
	}
	route struct {
		Receiver       string                       `json:"receiver,omitempty"`
		Matchers       []string                     `json:"matchers,omitempty"`
		GroupBy        []string                     `json:"group_by,omitempty"`
		GroupWait      *monitoring.NonEmptyDuration `json:"group_wait,omitempty"`
		GroupInterval  *monitoring.NonEmptyDuration `json:"group_interval,omitempty"`
		RepeatInterval *monitoring.NonEmptyDuration `json:"repeat_interval,omitempty"`
		Routes         []route                      `json:"routes,omitempty"`
	}
	inhibitRule struct {
		Source []string `json:"source_matchers"`
		Target []string `json:"target_matchers"`
		Equal  []string `json:"equal"`
	}
)

func matchers(t *testing.T, all []alerting.Matcher) (texts []string) {
	for _, matcher := range all {
		require.NoError(t, matcher.Validate())
		texts = append(texts, matcher.String())
	}
	return texts
}

func routeOf(t *testing.T, in alerting.Route) route {
	out := route{in.Receiver, matchers(t, in.Matchers), in.GroupBy, in.GroupWait, in.GroupInterval, in.RepeatInterval, nil}
	children, err := in.ChildRoutes() // The schema leaves these unchecked.
	require.NoError(t, err)
	for _, child := range children {
		out.Routes = append(out.Routes, routeOf(t, child))
	}
	return out
}

func renderRouting(t *testing.T, args ...string) (*alerting.AlertmanagerConfig, *monitoring.PrometheusRule) {
	objects := render(t, append(args, oneCluster, "--values=../testdata/routing.yaml")...)
	return objects["AlertmanagerConfig kafka-txn-exporter"].(*alerting.AlertmanagerConfig), objects["PrometheusRule kafka-txn-exporter"].(*monitoring.PrometheusRule)
}

func TestAlertmanagerConfigIsTheShippedFile(t *testing.T) {
	text, err := os.ReadFile("../../alerts/alertmanager.yml")
	require.NoError(t, err)
	var shipped config
	require.NoError(t, yaml.UnmarshalStrict(text, &shipped))

	rendered, _ := renderRouting(t, "--set-json=alertmanagerConfig.routes=[]")
	top := routeOf(t, *rendered.Spec.Route)
	top.Matchers = nil
	require.Equal(t, shipped.Route, top)
	var rules []inhibitRule
	for _, rule := range rendered.Spec.InhibitRules {
		rules = append(rules, inhibitRule{matchers(t, rule.SourceMatch), matchers(t, rule.TargetMatch), rule.Equal})
	}
	require.Equal(t, shipped.InhibitRules, rules)
}

func TestEveryAlertReachesItsReceiver(t *testing.T) {
	rendered, rules := renderRouting(t, "--namespace=kafka", "--set=rules.namespace=monitoring")
	// The operator puts the route under Alertmanager's own, and adds this matcher.
	top := routeOf(t, *rendered.Spec.Route)
	top.Matchers = append(top.Matchers, `namespace="`+rendered.Namespace+`"`)
	whole := config{Route: route{Receiver: "others", Routes: []route{top}}, Receivers: []map[string]any{{"name": "others"}}}
	for _, receiver := range rendered.Spec.Receivers {
		whole.Receivers = append(whole.Receivers, map[string]any{"name": receiver.Name})
	}
	text, err := yaml.Marshal(whole)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "alertmanager.yml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	receiverOf := func(labels ...string) string {
		return strings.TrimSpace(tool(t, "amtool", append([]string{"config", "routes", "test", "--config.file=" + path}, labels...)...))
	}

	reached := map[string]bool{}
	for _, group := range rules.Spec.Groups {
		for _, rule := range group.Rules {
			if rule.Alert == "" {
				continue
			}
			severity := rule.Labels["severity"]
			labels := []string{"alertname=" + rule.Alert, "severity=" + severity, "namespace=" + rule.Labels["namespace"]}
			plain, team := severity, "payments-team"
			if severity == "info" {
				plain, team = "nobody", "nobody"
			}
			require.Equal(t, plain, receiverOf(labels...), rule.Alert)
			require.Equal(t, team, receiverOf(append(labels, "application=checkout")...), rule.Alert)
			reached[plain] = true
		}
	}
	require.Len(t, reached, 3)
	require.Equal(t, "others", receiverOf("alertname=DiskFull", "severity=critical", "namespace=monitoring"))
}
