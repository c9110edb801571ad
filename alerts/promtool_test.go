package alerts_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"kafka_txn_exporter/internal/proctest"
)

// spell is an alert that fires without a break, from one evaluation to another.
type spell struct {
	labels labels
	span
}

// text is the only alert of its name at some second, with all its annotations.
type text struct {
	second int
	alert  alert
}

// alert is in the form that Alertmanager gives to templates.
type alert struct {
	Status              string
	Labels, Annotations map[string]string
}

// alertLabels adds what every alert has. The severity is the rule's, unless the labels have one.
func alertLabels(t *testing.T, name string, own labels) labels {
	return labels{"alertname", "KafkaTxn" + name, "severity", alertRule(t, "KafkaTxn"+name).Labels["severity"], "job", "txn", "cluster", "prod"}.with(own...)
}

// fires expects an alert. Any that is not expected fails the scenario.
func (s *scenario) fires(name string, own labels, when span) {
	s.spells = append(s.spells, spell{alertLabels(s.t, name, own), span{when.from, min(when.to, s.end)}})
}

// says expects annotations, and returns the alert. Those that are not given must be plain text, or come out empty.
func (s *scenario) says(second int, name string, own labels, annotations map[string]string) alert {
	a := alert{Labels: alertLabels(s.t, name, own).asMap(), Annotations: map[string]string{}}
	for key, template := range alertRule(s.t, "KafkaTxn"+name).Annotations {
		if a.Annotations[key] = ""; !isTemplate(template) {
			a.Annotations[key] = template
		}
	}
	maps.Copy(a.Annotations, annotations)
	s.texts = append(s.texts, text{second, a})
	return a
}

// check runs the scenario on the shipped rules, and again with an extra label on every rule, as prometheus-operator can enforce.
func (s *scenario) check() {
	s.t.Helper()
	files := []string{s.write(s.groups(), nil, true), s.write(labelled(s.groups(), "namespace", "x"), labels{"namespace", "x"}, true)}
	if s.lateResults {
		files = append(files, s.write(backwards(s.groups()), nil, false))
	}
	require.Contains(s.t, promtool(s.t, append([]string{"test", "rules"}, files...)...), "SUCCESS")
}

// groups are the shipped ones with the user's settings, each after those that it reads.
func (s *scenario) groups() []group {
	var settings []rule
	require.NoError(s.t, yaml.Unmarshal([]byte(s.settings), &settings))
	groups := shippedGroups(s.t)
	order := []string{
		"kafka_txn_thresholds", "kafka_txn_history", "kafka_txn_usual_of_past_runs", "kafka_txn_usual_by_run",
		"kafka_txn_coverage", "kafka_txn_transactions", "kafka_txn_escalations", "kafka_txn_consumers",
	}
	slices.SortFunc(groups, func(a, b group) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	groups[0].Rules = append(settings, groups[0].Rules...)
	return groups
}

func labelled(groups []group, name, value string) []group {
	for _, g := range groups {
		for i, r := range g.Rules {
			g.Rules[i].Labels = map[string]string{name: value}
			maps.Copy(g.Rules[i].Labels, r.Labels)
		}
	}
	return groups
}

// backwards makes each rule run before those that it reads, so that it gets their results from the scrape before.
// That is the worst that a scrape between two rules can do, and what vmalert does all the time.
func backwards(groups []group) []group {
	slices.Reverse(groups)
	for _, g := range groups {
		slices.Reverse(g.Rules)
	}
	return groups
}

// write returns the path of a promtool test. Unless it is exact, alerts must only fire once each, without a break,
// and be firing at the end or not.
func (s *scenario) write(groups []group, extra labels, exact bool) string {
	type object = map[string]any
	at := func(second int) string { return fmt.Sprint(second-s.start(), "s") }
	firing := fmt.Sprintf(`group without (alertstate) (ALERTS{alertstate="firing",alertname=~"KafkaTxn(%s)"})`, s.alertnames)
	seconds := fmt.Sprintf("(%s * (time() + %d))[%s:%ds]", firing, s.start(), at(s.end), s.step)
	missed := fmt.Sprintf("(max_over_time(%[1]s) - min_over_time(%[1]s)) / %[2]d + 1 - count_over_time(%[1]s)", seconds, s.step)

	var unbroken, spans, atEnd, texts []object
	for _, spell := range s.spells {
		all := spell.labels.with(extra...)
		unbroken = append(unbroken, object{"labels": all.String(), "value": 0})
		spans = append(spans, object{"labels": all.with("from", strconv.Itoa(spell.from)).String(), "value": spell.to})
		if spell.to == s.end {
			atEnd = append(atEnd, object{"labels": all.String(), "value": 1})
		}
	}
	queries := []object{{"expr": missed, "exp_samples": unbroken}, {"expr": firing, "exp_samples": atEnd}}
	if exact {
		queries[1] = object{"exp_samples": spans, "expr": fmt.Sprintf(
			`count_values without () ("from", min_over_time(%[1]s)) * ignoring (from) group_left () max_over_time(%[1]s)`, seconds)}
		for _, text := range s.texts {
			all := extra.asMap()
			maps.Copy(all, text.alert.Labels)
			texts = append(texts, object{"eval_time": at(text.second), "alertname": all["alertname"],
				"exp_alerts": []object{{"exp_labels": all, "exp_annotations": text.alert.Annotations}}})
		}
	}
	for _, query := range queries {
		query["eval_time"] = at(s.end)
	}

	var order []string
	for _, g := range groups {
		order = append(order, g.Name)
	}
	var input []map[string]string
	for _, e := range s.exporters {
		input = append(input, e.input()...)
	}
	dir, step := s.t.TempDir(), fmt.Sprint(s.step, "s")
	save(s.t, filepath.Join(dir, "rules.yml"), object{"groups": groups})
	return save(s.t, filepath.Join(dir, "test.yml"), object{
		"rule_files": []string{"rules.yml"}, "evaluation_interval": step, "group_eval_order": order,
		"tests": []object{{"interval": step, "input_series": input, "promql_expr_test": queries, "alert_rule_test": texts}},
	})
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "GOGC=800") // promtool would spend much of its time collecting garbage.
	out, err := cmd.CombinedOutput()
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
