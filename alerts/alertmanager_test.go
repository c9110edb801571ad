package alerts_test

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

func amtool(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, proctest.Tool(t, "amtool"), args...)
}

func receiver(t *testing.T, config string, labels ...string) string {
	t.Helper()
	return strings.TrimSpace(amtool(t, append([]string{"config", "routes", "test", "--config.file=" + config}, labels...)...))
}

func TestAlertmanagerConfig(t *testing.T) {
	assert.Regexp(t, `1 templates\s+SUCCESS`, amtool(t, "check-config", "alertmanager.yml"))
}

// Users have merged the first release's file into their own.
func TestEveryAlertIsDelivered(t *testing.T) {
	t.Parallel()
	receivers := map[string]string{"critical": "critical", "warning": "warning", "info": "nobody"}
	for _, config := range []string{"alertmanager.yml", "testdata/released-alertmanager.yml"} {
		for _, r := range alertRules(t) {
			for _, application := range []string{"application=checkout", "topic=orders"} {
				severity := r.Labels["severity"]
				assert.Equal(t, receivers[severity], receiver(t, config, "alertname="+r.Alert, "severity="+severity, application), "%s in %s", r.Alert, config)
			}
		}
	}
}

func TestTheExampleRoutesATeamsApplications(t *testing.T) {
	config := regexp.MustCompile(`# (- matchers|  receiver|  routes)`).ReplaceAllString(read(t, "alertmanager.yml"), "$1") + "  - name: payments-team\n"
	path := t.TempDir() + "/alertmanager.yml"
	write(t, path, config)
	assert.Equal(t, "payments-team", receiver(t, path, "application=cdc-orders", "severity=critical"))
	assert.Equal(t, "payments-team", receiver(t, path, "application=checkout", "severity=warning"))
	assert.Equal(t, "critical", receiver(t, path, "application=clicks", "severity=critical"))
}

func TestAlertsEndInStepWithAlertmanager(t *testing.T) {
	var config struct {
		Route struct {
			Interval time.Duration `yaml:"group_interval"`
		}
		Rules []struct {
			Source []string `yaml:"source_matchers"`
			Target []string `yaml:"target_matchers"`
		} `yaml:"inhibit_rules"`
	}
	load(t, "alertmanager.yml", &config)
	require.NotEmpty(t, config.Rules)
	interval := config.Route.Interval
	assert.GreaterOrEqual(t, interval, 20*time.Second, "clustered peers wait 15 s")
	tails := func(matchers []string) map[string]time.Duration {
		byName := map[string]time.Duration{}
		for _, name := range regexp.MustCompile(`KafkaTxn\w+`).FindAllString(strings.Join(matchers, " "), -1) {
			r := alertRule(t, name)
			if byRange := regexp.MustCompile(`last_over_time\(kafka_txn:finding\S*\[(\w+)\]`).FindStringSubmatch(r.Expr); byRange != nil {
				r.KeepFiringFor = byRange[1]
			}
			tail, err := time.ParseDuration(cmp.Or(r.KeepFiringFor, "0s"))
			require.NoError(t, err)
			byName[name] = tail
		}
		require.NotEmpty(t, byName)
		return byName
	}
	for _, inhibit := range config.Rules {
		for source, sourceTail := range tails(inhibit.Source) {
			// A second incident that begins a minute after the first hold ended must not wait for the old group's next flush.
			const scrapeAndEvaluation, promise = 7 * time.Second, 15 * time.Second
			assert.Less(t, scrapeAndEvaluation+sourceTail+interval, time.Minute+promise, source)
			// An inhibited alert must be flushed while it is still inhibited, or its resolution is sent.
			for target, targetTail := range tails(inhibit.Target) {
				if target != "KafkaTxnPartitionStalled" { // It only fires beside a hang if it was announced first.
					targetTail += interval
				}
				assert.Greater(t, sourceTail, targetTail, "%s inhibits %s", source, target)
			}
		}
	}
}
