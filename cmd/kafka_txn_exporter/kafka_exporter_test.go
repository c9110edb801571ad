package main

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

// kafka_exporter's flags that mean nothing here, and those that it would be unsafe to ignore.
// The tests in this file and in kafka_exporter_logins_test.go cover the rest of its help.
var (
	ignoredFlags = []string{
		"--concurrent.enable", "--group.metrics.timeout=5m", "--group.workers=100", "--kafka.allow-auto-topic-creation=true",
		"--kafka.labels=", "--kafka.version=3.9.0", "--log.enable-sarama", "--no-offset.show-all", "--refresh.metadata=1m",
		"--sasl.disable-PA-FX-FAST=true", "--sasl.handshake=false",
		"--server.tls.ca-file=ca", "--server.tls.cert-file=cert", "--server.tls.key-file=key",
		"--server.tls.enabled=false", "--server.tls.mutual-auth-enabled=false",
		"--topic.config=retention.ms", "--topic.config=cleanup.policy", "--topic.workers=100",
		"--use.consumelag.zookeeper=true", "--verbosity=0", "--zookeeper.server=zk-1:2181", "--zookeeper.server=zk-2:2181",
	}
	refusedFlags = map[string]string{
		"--server.tls.enabled":                  "--web.config.file",
		"--server.tls.mutual-auth-enabled=true": "--web.config.file",
		"--kafka.labels=cluster=prod":           "scrape config",
	}
)

func nameOf(flag string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(flag, "--"), "no-"), "=")
	return name
}

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestKafkaExportersIgnoredFlagsGetOneLineEach(t *testing.T) {
	t.Parallel()
	exporter := watch(t, kafkatest.StartFake(t, 1), ignoredFlags...)
	require.EqualValues(t, 1, exporter.Scrape().Value("up"))
	help, err := runOnce(t, "--help")
	require.NoError(t, err)
	for _, flag := range ignoredFlags {
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(exporter.Output())), func(line string) bool { return !strings.Contains(line, nameOf(flag)) })
		require.Len(t, lines, 1, flag)
		require.Regexp(t, "(?i)ignor", lines[0])
		require.NotContains(t, help, nameOf(flag))
	}
}

func TestKafkaExportersUnsafeFlagsAreRefusedByName(t *testing.T) {
	t.Parallel()
	server := "--kafka.server=" + kafkatest.StartFake(t, 1).Servers()
	for flag, advice := range refusedFlags {
		out, err := runOnce(t, "check", server, flag)
		require.Error(t, err)
		require.Regexp(t, "^[^\n]*--"+nameOf(flag)+" is not supported: .*"+advice+".*\n$", out)
	}
}

// Every exporter of these tests has --web.listen-address and --kafka.server.
func TestKafkaExportersPlainFlagsAreHonoured(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(1, "a1", "a2", "b1"))
	for _, group := range []string{"g1", "g2", "h1"} {
		cluster.Commit(group, "a1", 0, 0)
	}
	for _, path := range []string{"/kafka", "/"} {
		exporter := watch(t, cluster, "--web.telemetry-path="+path, "--log.format=json",
			"--topic.filter=^a", "--topic.exclude=2", "--group.filter=^g", "--group.exclude=2")
		_, text := exporter.Get(path)
		page := exportertest.Parse(t, text)
		require.Equal(t, "a1", page.Label("topic", "topic_produced_offsets_total"))
		require.Equal(t, "g1", page.Label("consumergroup", "consumergroup_withheld_offsets"))
		require.Contains(t, exporter.Output(), `"msg":"Starting"`)
		status, _ := exporter.Get("/healthz")
		require.Equal(t, http.StatusOK, status, "the charts probe it")
	}
	require.Empty(t, watch(t, cluster, "--log.level=error", "--verbosity=1").Output())
	for flag, want := range map[string]string{"--version": "version", "--help": "usage:", "-h": "usage:"} {
		out, err := runOnce(t, flag)
		require.NoError(t, err)
		require.Contains(t, out, want)
	}
}

func TestBooleansTakeTrueAndFalse(t *testing.T) {
	t.Parallel()
	server := "--kafka.server=" + kafkatest.StartFake(t, 1).Servers()
	for flag, on := range map[string]bool{
		"--collector.groups=true": true, "--collector.groups=False": false, "--collector.groups=0": false, "--no-collector.groups=false": true,
		"@" + tempFile(t, "--tls.enabled=false\n--collector.groups=false\n"): false,
	} {
		out, err := runOnce(t, "check", server, flag)
		require.NoError(t, err, out)
		require.Equal(t, on, strings.Contains(out, "consumer groups"), flag)
	}
}
