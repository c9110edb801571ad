package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// save writes a clusters file, with these others beside it, by name and content.
func save(t *testing.T, text string, others ...string) (flag string) {
	dir := t.TempDir()
	others = append(others, "clusters.yml", text)
	for n := 0; n < len(others); n += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, others[n]), []byte(others[n+1]), 0o600))
	}
	return "--config.file=" + filepath.Join(dir, "clusters.yml")
}

func clustersOf(args ...string) ([]Cluster, error) {
	cfg, err := Parse(args)
	if err != nil {
		return nil, err
	}
	return cfg.Clusters()
}

func TestClustersFile(t *testing.T) {
	clusters, err := clustersOf(save(t, `
x-shared: &shared {detail_limit: 7, collector_groups: no, servers: shared:1}
clusters:
  payments: {command_config: payments.properties}
  logs:     {servers: ["logs-1:9092", "logs-2:9092"], topic_exclude: "^tmp\\.", scrape_timeout: 3s}
  2024:
    servers: a:1,b:2
    <<: *shared
    application_pattern: ['^(a)', '^(b)']
`, "payments.properties", "bootstrap.servers=kafka-1:9093"), "--scrape.timeout=5s")
	require.NoError(t, err)
	require.Len(t, clusters, 3)
	payments, logs, merged := clusters[0], clusters[1], clusters[2]

	assert.Equal(t, []string{"kafka-1:9093"}, payments.Probe.Servers, "the path is relative to the file")
	assert.Equal(t, 5*time.Second, payments.Timeout, "a flag is the default")
	assert.True(t, payments.Probe.Groups && payments.Probe.WatchTopic("tmp.a"))

	assert.Equal(t, []string{"logs-1:9092", "logs-2:9092"}, logs.Probe.Servers)
	assert.Equal(t, 3*time.Second, logs.Timeout)
	assert.True(t, !logs.Probe.WatchTopic("tmp.a") && logs.Probe.WatchTopic("tmp-a"))

	assert.Equal(t, "2024", merged.Name)
	assert.Equal(t, []string{"a:1", "b:2"}, merged.Probe.Servers)
	assert.Equal(t, 7, merged.Diagnosis.DetailLimit)
	assert.False(t, merged.Probe.Groups)
	assert.Len(t, merged.Diagnosis.ApplicationPatterns, 2)
}

func TestEveryPerClusterFlagHasAKeyOfItsOwn(t *testing.T) {
	require.Greater(t, len(perClusterFlags()), 30)
	for _, flag := range perClusterFlags() {
		found, err := flagOfKey(keyOf(flag.Name))
		require.NoError(t, err)
		assert.Equal(t, flag.Name, found.Name)
		assert.Regexp(t, `^[a-z]+(_[a-z]+)*$`, keyOf(flag.Name))
		if strings.HasSuffix(flag.Name, "-file") || strings.HasSuffix(flag.Name, "-path") {
			assert.Equal(t, "FILE", flag.PlaceHolder, "or --%s would not be relative to the clusters file", flag.Name)
		}
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	const head = "clusters:\n  a:\n    servers: [k:1]\n    "
	for text, want := range map[string]string{
		"":                                                 "line 1: no cluster is named",
		"clusters:\n  - name: a":                           "line 1: no cluster is named.* no dash",
		"clusters:\na: {servers: k:1}":                     `line 2: unknown key "a"`,
		"clusters:\n  a:\n  servers: k:1":                  `line 2: cluster "a": its keys must be indented`,
		"clusters:\n  a: {topic_filter: b}":                `line 2: cluster "a": give servers, or command_config with bootstrap.servers`,
		"clusters:\n  a: {command_config: plain}":          `line 2: cluster "a": give servers`,
		"clusters:\n  a: {servers: [k]}":                   `line 2: cluster "a": servers: "k" is not host:port`,
		"clusters:\n\ta: {}":                               "line 2: .*indent with spaces",
		"clusters:\n  '': {servers: k:1}":                  "line 2: .*a name must be visible",
		head + "\n  a: {servers: k:2}":                     `line 5: mapping key "a" already defined at line 2`,
		head + "servers: k:2":                              `line 4: mapping key "servers" already defined`,
		head + "\n---\nclusters: {}":                       "line 6: .*second YAML document",
		head + "topic_filter: a\n   detail_limit: 1\n":     "line 5: .*check the indentation",
		head + "topic_filter: [a-z]+\n    detail_limit: 1": "line 4: .*starts with \\[",
		head + "topic_filter: 'a\n    detail_limit: 1":     "line 4: .*close the quotes",
		head + "detail_limit: 1.000":                       "line 4: .*whole number",
		head + "topic.exclude: a":                          `line 4: .*unknown key "topic.exclude": write topic_exclude`,
		head + "kafka.server: a":                           "line 4: .*write servers",
		head + "commandConfig: a":                          "line 4: .*write command_config",
		head + "log_level: info":                           `line 4: .*unknown key "log_level"`,
		head + "command_config: absent":                    "line 4: .*command_config: open .*absent: no such file",
		head + "scrape_timeout: 10":                        "line 4: .*scrape_timeout: .*duration",
		head + "scrape_timeout: 0s":                        "line 4: .*scrape_timeout must be above 0",
		head + "tls_enabled: maybe":                        "line 4: .*tls_enabled: takes true or false",
		head + "topic_filter: ^(?!_)":                      "line 4: .*topic_filter: .*lookahead.* in topic_exclude",
		head + `topic_filter: "^a\."`:                      "line 4: .*single quotes",
		head + `topic_filter: "\ba"`:                       "line 4: .*single quotes",
		head + "topic_filter: [a-z]":                       "line 4: .*topic_filter takes text",
		head + "topic_filter: “a”":                         "line 4: .*curly quotes",
		head + "topic_filter: *.tmp":                       `line 4: .*starts with \*`,
		head + "sasl_password: *hunter2":                   `line 4: .*starts with \*`,
		head + "sasl_password: #hunter2":                   "line 4: .*sasl_password has no value",
		head + "sasl_password: &hunter2":                   "line 4: .*sasl_password has no value",
		head + "sasl_password: !hunter2":                   "line 4: .*starts with !",
		head + "<<: {sasl_password: a,hunter2}":            "line 4: .*quote a value that has a comma",
		head + "sasl_password: !!hunter2":                  "line 4: .*starts with !",
		head + "sasl_password: !!int hunter2":              "line 4: .*starts with !",
		head + "sasl_password: {{ hunter2 }}":              "line 4: .*fill in the template",
		head + "sasl_password: ${hunter2}":                 "line 4: .*sasl_password has a variable",
		head + "topic_filter: $(TOPICS)":                   "line 4: .*topic_filter has a variable",
		head + "sasl_username: u":                          "PLAIN needs sasl_password_file, or password in",
		head + "bootstrap.servers: k:1":                    "line 4: .*write servers",
		"clusters:\n  a: {servers: [[::1]:1]}":             "line 2: .*such as an IPv6 address",
		"clusters: &a {<<: *a}":                            "line 1: .*contains itself",
		"```yaml\n" + head:                                 "line 1: .*fence",
		head + "topic_filter: a\u00a0":                     "line 4: .*no-break space",
		head + "topic_filter: z\xfcrich\n\n# end":          "line 4: .*UTF-8",
	} {
		_, err := clustersOf(save(t, text, "plain", "security.protocol=PLAINTEXT"))
		if assert.Error(t, err, text) {
			assert.Regexp(t, "clusters.yml: .*"+want, err.Error(), text)
			assert.NotRegexp(t, "hunter2|\n", err.Error())
		}
	}
}

func TestNoLoginIsSharedByAllClusters(t *testing.T) {
	file := save(t, "clusters: {a: {servers: k:1}}")
	_, err := clustersOf(file, "--sasl.password-file=password")
	assert.ErrorContains(t, err, "give it there, as sasl_password_file")
	_, err = clustersOf(file, "--kafka.server=k:2")
	assert.ErrorContains(t, err, "as servers")
	t.Setenv("SASL_USER_PASSWORD", "hunter2")
	_, err = clustersOf(file)
	assert.ErrorContains(t, err, "SASL_USER_PASSWORD would apply to every cluster")
}

func TestStrimzisVariablesAreNotSharedEither(t *testing.T) {
	file := save(t, "clusters: {a: {servers: k:1, command_config: p}}", "p", `security.protocol=SASL_SSL
sasl.mechanism=OAUTHBEARER
sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler
sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required oauth.access.token="own";`)
	_, err := clustersOf(file)
	require.NoError(t, err)
	for _, name := range []string{"OAUTH_ACCESS_TOKEN", "OAUTH_CLIENT_SECRET", "OAUTH_PASSWORD_GRANT_PASSWORD"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "hunter2")
			_, err := clustersOf(file)
			assert.ErrorContains(t, err, name+" would apply to every cluster")
		})
	}
}

func TestWarningsAreInTheWordsOfTheFile(t *testing.T) {
	var logged strings.Builder
	_, err := clustersFile{logger: log.NewLogfmtLogger(&logged)}.parse([]byte(
		"clusters: {a: {servers: k:1, sasl_username: u, sasl_password: hunter2, tls_insecure_skip_tls_verify: true}}"))
	require.NoError(t, err)
	assert.Regexp(t, `^cluster=a .*tls_insecure_skip_tls_verify accepts any server.*\n$`, logged.String())
}

func TestChoosingClusters(t *testing.T) {
	file := save(t, "clusters: {a: {servers: k:1}, b: {command_config: unreadable}}")
	clusters, err := clustersOf("check", file, "--cluster=a")
	require.NoError(t, err, "another team's secret need not be readable")
	assert.Len(t, clusters, 1)
	_, err = clustersOf("list", file, "--cluster=c")
	assert.ErrorContains(t, err, `"c" is not one of ["a" "b"]`)
	_, err = clustersOf("list", "--cluster=a")
	assert.ErrorContains(t, err, "--cluster needs --config.file")
}

func TestWhatCountsAsAChange(t *testing.T) {
	dir := t.TempDir()
	load := func(keys, properties string) Cluster {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "p"), []byte(properties), 0o600))
		clusters, err := clustersFile{path: filepath.Join(dir, "clusters.yml"), logger: log.NewNopLogger()}.parse([]byte("clusters: {a: {" + keys + "}}"))
		require.NoError(t, err)
		return clusters[0]
	}
	const keys, servers = "command_config: p, collector_groups: false", "bootstrap.servers=k:1\n"
	first := load(keys, servers)
	assert.True(t, first.Same(load(`collector_groups: off, "command_config": './p'`, servers+"acks=all")))
	assert.False(t, first.Same(load(keys+", detail_limit: 5", servers)))
	assert.False(t, first.Same(load(keys, "bootstrap.servers=k:2")))
	assert.False(t, first.Same(load(keys, servers+"security.protocol=SSL")))
}
