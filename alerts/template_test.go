package alerts_test

import (
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// render gives the title and the text of one notification.
func render(t *testing.T, status string, alerts ...alert) (title, text string) {
	t.Helper()
	alerts = slices.Clone(alerts)
	common := maps.Clone(alerts[0].Labels)
	for i, a := range alerts {
		alerts[i].Status = status
		maps.DeleteFunc(common, func(name, value string) bool { return a.Labels[name] != value })
	}
	data := save(t, filepath.Join(t.TempDir(), "data.json"), map[string]any{"Status": status, "Alerts": alerts, "CommonLabels": common})
	title, text, _ = strings.Cut(amtool(t, "template", "render", "--template.glob=*.tmpl", "--template.data="+data,
		"--template.text={{ template `kafka_txn.title` . }}\n{{ template `kafka_txn.text` . }}"), "\n")
	return title, strings.TrimSpace(text)
}

func page(t *testing.T, name string, h hold, held string) alert {
	return alert{Labels: alertLabels(t, name, h.labels()).asMap(), Annotations: map[string]string{
		"summary": "The summary", "description": "The description", "commands": "The commands", "runbook": "a.md", "held_partitions": held,
	}}
}

func TestOneAlertIsShownInFull(t *testing.T) {
	title, text := render(t, "firing", page(t, "Hanging", crashed, "1"))
	assert.Equal(t, `[CRITICAL] "checkout" on prod holds 1 partition: KafkaTxnHanging`, title)
	assert.Equal(t, "The summary\nThe description\nThe commands\nRunbook: a.md", text)

	title, text = render(t, "resolved", page(t, "Hanging", crashed, "1"))
	assert.Equal(t, `[RESOLVED] "checkout" on prod: KafkaTxnHanging`, title)
	assert.Equal(t, "Resolved: The summary", text)
}

func TestATimeoutIsNeverCalledResolved(t *testing.T) {
	title, text := render(t, "resolved", page(t, "TimedOut", crashed, ""))
	assert.Equal(t, `[NOT REPEATED] "checkout" on prod: KafkaTxnTimedOut`, title)
	assert.Equal(t, "Not repeated, and not undone: The summary", text)
}

func TestTitlesWithNoApplication(t *testing.T) {
	title, _ := render(t, "firing", page(t, "Hanging", hang, ""), page(t, "PartitionStalled", hang, ""))
	assert.Equal(t, "[CRITICAL] orders on prod", title)
	title, _ = render(t, "firing", alert{Labels: alertLabels(t, "ExporterBlind", nil).asMap()})
	assert.Equal(t, "[WARNING] Kafka transactions on prod: KafkaTxnExporterBlind", title)
}

func TestAHundredAlertsStayShort(t *testing.T) {
	stalls := slices.Repeat([]alert{page(t, "PartitionStalled", crashed, "210")}, 100)
	title, text := render(t, "firing", stalls...)
	assert.Contains(t, title, "holds 210 partitions")
	assert.Equal(t, 3, strings.Count(text, "The description"))
	assert.Equal(t, 20, strings.Count(text, "The summary"))
	assert.Contains(t, text, "... 100 in all.")

	_, text = render(t, "resolved", stalls...)
	assert.Equal(t, 20, strings.Count(text, "Resolved: "))
	assert.Contains(t, text, "... 100 resolved in all.")
}

func TestNamesThatClientsChooseStayText(t *testing.T) {
	const name = "a\"b'c\\\n{{ .x }} %s $(echo x) `echo x` <!channel> &amp;"
	quoted := strconv.Quote(name)
	s := newScenario(t, 0)
	s.alertnames = "Late|NearTimeout|CoordinatorStuck|NeverCommits|TimedOut|UnsafeConfig|GroupBlocked|GroupReadsUncommitted"
	a, h := s.exporter("a", "all"), hold{id: name, application: name, held: growing(80), pause: constant(10), timeout: 60}
	x, group := h.transaction(), labels{"consumergroup", name}
	a.holds(h, span{0, 0})
	a.lists(x, span{0, 0})
	a.flag("partition_waiting_group_info", span{0, 0}, h.place().with(group...)...)
	a.show(unstable, span{0, 0}, constant(90), group...)
	a.flag(dirtyReader, span{0, 0}, group.with("topic", "orders")...)

	application, setting := labels{"application", name}, labels{"application", name, "setting", "transaction.timeout.ms"}
	a.show("application_failure_streak", span{0, 0}, constant(3), application...)
	a.show(recentTimeout, span{0, 0}, constant(25), application.with("topic", "orders")...)
	a.flag("unsafe_setting_info", span{0, 0}, setting...)

	var alerts []alert
	expect := func(alertname string, own labels, annotations map[string]string) {
		s.fires(alertname, own, span{0, 0})
		alerts = append(alerts, s.says(0, alertname, own, annotations))
	}
	owner, deadline := "Owner: "+quoted+", id "+quoted, "1970-01-01 00:00:20 UTC.\nThe broker should have aborted it at 1970-01-01 00:00:10 UTC."
	expect("Late", h.labels(), map[string]string{"summary": lateSummary, "held_partitions": "1", "description": owner + `, producer 7, from offset 100
It holds 1 partition.
Held since: 1969-12-31 23:59:10 UTC
Group waiting: ` + quoted + silentSince + deadline + "\nNext: follow KafkaTxnCoordinatorStuck." + listAdvice})
	expect("NearTimeout", x.labels(), map[string]string{"summary": "Transaction " + quoted + " on prod is nearing its timeout", "held_partitions": "1",
		"description": owner + "\nIt is open on orders-0 among any others, and its producer has been silent since " + deadline +
			"\nNext: follow the runbook of KafkaTxnCoordinatorStuck."})
	expect("CoordinatorStuck", x.labels(), map[string]string{"summary": "The coordinator cannot end transaction " + quoted + " on prod", "held_partitions": "1",
		"description": owner + "\nIt is in Ongoing, on orders-0 among any others. No timeout ends it until the coordinator can write again." + overdueAdvice})
	expect("NeverCommits", application, map[string]string{"summary": "Application " + quoted + " on prod never commits",
		"description": neverCommits + timesOutAdvice})
	expect("TimedOut", application.with("topic", "orders"), map[string]string{"summary": "A transaction of " + quoted + " timed out at orders on prod",
		"description": abortedBy("00:00:25") + "check that the producer writes them again." + ifRunning})
	expect("UnsafeConfig", setting, map[string]string{"summary": "transaction.timeout.ms of " + quoted + " endangers transactions on prod",
		"description": "Its transactions usually take over half of their timeout, so a slow one is aborted. Raise it, or commit sooner."})
	expect("GroupBlocked", group, map[string]string{"summary": "Consumers of group " + quoted + " on prod cannot start"})
	expect("GroupReadsUncommitted", group.with("topic", "orders"), map[string]string{"summary": "Group " + quoted + " reads uncommitted records of orders on prod"})
	s.check()

	for _, a := range alerts {
		title, text := render(t, "firing", a)
		_, resolved := render(t, "resolved", a)
		assert.NotRegexp(t, "[<>&`]", title+text+resolved)
		shown := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`).FindAllString(title+"\n"+text, -1)
		require.NotEmpty(t, shown)
		for _, inert := range shown {
			original, err := strconv.Unquote(inert)
			require.NoError(t, err, inert)
			assert.Equal(t, name, original)
		}
	}
}

func TestLinks(t *testing.T) {
	const runbooks, dashboard = "https://git.example.com/runbooks/", "https://grafana.example.com/d/kafka-txn-incident?"
	s := newScenario(t, 120)
	s.alertnames = "none"
	s.settings = `
- record: kafka_txn:links
  labels: {runbooks: "https://git.example.com/runbooks", grafana: "https://grafana.example.com"}
  expr: vector(1)`
	a, h := s.exporter("a", "all"), hold{id: "a&b <c>-1", application: "a&b <c>", held: growing(6), timeout: 60}
	a.holds(h, span{0, 0})
	a.show("partition_gap_offsets", span{0, 0}, constant(200000), "topic", "large", "partition", "0")
	a.flag("partition_gap_duration_seconds", span{0, 0}, "topic", "large", "partition", "0")
	a.show(unstable, span{0, 0}, constant(90), billing...)
	a.fails("offsets", span{0, forever})
	link := func(alertname, query string, annotations map[string]string) map[string]string {
		annotations["runbook_url"], annotations["dashboard_url"] = runbooks+"KafkaTxn"+alertname+".md", dashboard+query+"var-cluster=prod"
		return annotations
	}
	s.says(0, "GapLarge", labels{"topic", "large", "partition", "0"},
		link("GapLarge", "var-topic=large&", map[string]string{"summary": "200000 offsets are withheld at large-0 on prod"}))
	s.says(0, "GroupBlocked", billing,
		link("GroupBlocked", "var-topic=%24__all&", map[string]string{"summary": `Consumers of group "billing" on prod cannot start`}))
	s.says(120, "ExporterBlind", nil, link("ExporterBlind", "", blindText("prod", "a: the offsets collector fails.")))
	late := s.says(0, "Late", h.labels(), link("Late", "var-application="+url.QueryEscape(h.application)+"&", map[string]string{
		"summary": lateSummary, "held_partitions": "1", "description": `Owner: "a&b <c>", id "a&b <c>-1", producer 7, from offset 100
It holds 1 partition.
Held since: 1970-01-01 00:00:24 UTC` + silentSince + `1970-01-01 00:00:24 UTC.
Broker aborts it at: 1970-01-01 00:01:24 UTC` + lost + silentAdvice}))
	s.check()

	_, text := render(t, "firing", late)
	assert.Contains(t, text, "\nRunbook: "+late.Annotations["runbook_url"]+"\nDashboard: "+late.Annotations["dashboard_url"])
}
