package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"text/template"
)

var variables = strings.NewReplacer(
	"$job", ".*", "$cluster", ".*", "$topic", ".*", "$application", ".*",
	"$__range", "10m", "$__interval", "1m", "$__rate_interval", "1m")

// queries returns every panel's expressions by its title, with the variables filled in.
func queries() map[string][]string {
	byTitle := map[string][]string{}
	for _, b := range boards {
		for _, r := range b.rows {
			for _, p := range r.panels {
				for _, q := range p.queries {
					byTitle[p.title] = append(byTitle[p.title], variables.Replace(q.expr))
				}
			}
		}
	}
	return byTitle
}

func promtool(t *testing.T, command, input string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yml")
	must(t, os.WriteFile(path, []byte(input), 0o600))
	if out, err := exec.Command("../../bin/tools/promtool", command, "rules", path).CombinedOutput(); err != nil {
		t.Fatalf("promtool: %v\n%s", err, out)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryQueryParses(t *testing.T) {
	var rules strings.Builder
	for title, exprs := range queries() {
		for _, expr := range exprs {
			if strings.Contains(expr, "$") {
				t.Errorf("%s has an unknown variable: %s", title, expr)
			}
			fmt.Fprintf(&rules, "  - {alert: %q, expr: %q}\n", title, expr)
		}
	}
	promtool(t, "check", "groups:\n- name: panels\n  rules:\n"+rules.String())
}

func TestAnswers(t *testing.T) {
	alerts, err := filepath.Abs("../../alerts")
	must(t, err)
	cases, err := template.New("answers.yml.tmpl").Delims("<<", ">>").Funcs(template.FuncMap{
		"panel":  func(title string) string { return strconv.Quote(queries()[title][0]) },
		"column": func(title string, n int) string { return strconv.Quote(queries()[title][n]) },
		"panelOf": func(application, title string) string {
			return strconv.Quote(strings.ReplaceAll(queries()[title][0], `application=~".*`, `application=~"`+application))
		},
		"list": func(items ...string) []string { return items },
	}).ParseFiles("testdata/answers.yml.tmpl")
	must(t, err)
	var text strings.Builder
	must(t, cases.Execute(&text, alerts))
	promtool(t, "test", text.String())
}

func TestPanelWithoutUnitOrDescriptionIsRefused(t *testing.T) {
	for _, p := range []panel{{kind: lines, unit: seconds, width: 1}, {kind: lines, help: "Text.", width: 1}} {
		if _, err := (board{title: "Test", rows: []row{{"Row", []panel{p}}}}).build(); err == nil || !strings.Contains(err.Error(), "needs") {
			t.Errorf("%+v: %v", p, err)
		}
	}
}
