//go:build e2e

package deploy_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

func TestArchive(t *testing.T) {
	const platform = runtime.GOOS + "_" + runtime.GOARCH
	const name = "kafka_txn_exporter-1.2.3-" + platform
	dist := t.TempDir()
	run(t, proctest.RepoPath(), "make", "dist", "VERSION=1.2.3", "PLATFORMS="+platform, "DIST="+dist)

	archive := filepath.Join(dist, name+".tar.gz")
	require.Equal(t, fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(t, archive))), name), read(t, filepath.Join(dist, "SHA256SUMS")))
	run(t, dist, "tar", "-xzf", archive)
	root := filepath.Join(dist, name)

	t.Run("binary", func(t *testing.T) {
		page := findStuckTransaction(t, root)
		require.True(t, page.Has("exporter_build_info", "version", "1.2.3"))
	})
	t.Run("rules and dashboards", func(t *testing.T) {
		run(t, root, proctest.Tool(t, "promtool"), "check", "config", "alerts/prometheus.yml")
		requireShippedFiles(t, render(t, "a", filepath.Join(root, "deploy", chart)))
	})
	t.Run("runbooks", func(t *testing.T) {
		runbooks := regexp.MustCompile(`runbook: (\S+)`).FindAllStringSubmatch(run(t, root, "cat", proctest.Glob(t, root+"/alerts/*.rules.yml")...), -1)
		require.NotEmpty(t, runbooks)
		for _, runbook := range runbooks {
			require.FileExists(t, filepath.Join(root, runbook[1]))
		}
	})
}

// This builds the last commit, and so catches a file that was never added.
func TestInstallFromClone(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "file://"+proctest.RepoPath(), ".")
	t.Setenv("GOBIN", bin)
	run(t, clone, "make", "install")
	findStuckTransaction(t, bin)
}

// findStuckTransaction runs the exporter in dir, and from there, against an abandoned transaction.
func findStuckTransaction(t *testing.T, dir string) exportertest.Page {
	t.Chdir(dir)
	return untilFound(exportertest.StartBinary(t, filepath.Join(dir, "kafka_txn_exporter"), "--kafka.server="+abandonedTransaction(t)))
}

// abandonedTransaction returns the servers of a cluster that has one.
func abandonedTransaction(t *testing.T) string {
	cluster := kafkatest.StartFake(t, 1, kfake.SeedTopics(1, "payments"))
	cluster.Producer("abandoned", time.Minute).Open("payments", 0)
	return cluster.Servers()
}

func untilFound(exporter *exportertest.Exporter) exportertest.Page {
	return exporter.UntilSeries("partition_blocker_info", "topic", "payments", "cause", "ongoing", "transactional_id", "abandoned")
}
