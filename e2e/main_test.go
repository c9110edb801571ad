//go:build e2e

// Package e2e tests the real binary against Apache Kafka.
package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/kafkatest"
)

const blocker = "partition_blocker_info"

// scene is one test's own topic, on a cluster that it shares.
type scene struct {
	testing.TB
	*kafkatest.Stage
	cluster *kafkatest.Cluster
	topic   string
}

var notInTopicNames = regexp.MustCompile(`[^a-zA-Z0-9]+`)

func newScene(t *testing.T, cluster *kafkatest.Cluster) scene {
	name := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
	return scene{TB: t, Stage: cluster.For(t), cluster: cluster, topic: notInTopicNames.ReplaceAllString(name, "-")}
}

// together runs scenes at the same time, and returns when all are done.
func together(t *testing.T, cluster *kafkatest.Cluster, scenes map[string]func(scene)) {
	t.Run("together", func(t *testing.T) {
		for name, play := range scenes {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				play(newScene(t, cluster))
			})
		}
	})
}

func alone(t *testing.T, cluster *kafkatest.Cluster, name string, play func(scene)) {
	t.Run(name, func(t *testing.T) { play(newScene(t, cluster)) })
}

// watch starts an exporter on the scene's topics and groups.
func (s scene) watch(args ...string) *exportertest.Exporter {
	return s.watchTopics("^"+s.topic, args...)
}

func (s scene) watchTopics(filter string, args ...string) *exportertest.Exporter {
	return exportertest.Start(s, append(args, "--kafka.server="+s.Servers(), "--topic.filter="+filter, "--group.filter=^"+s.topic)...)
}

// id names a producer or group of this scene.
func (s scene) id(role string) string { return s.topic + "-" + role }

func text(n any) string { return fmt.Sprint(n) }

// allOnes reports whether a metric is on the page, and is 1 in all its series.
func allOnes(page exportertest.Page, name string) bool {
	for _, series := range page.Find(name) {
		if series.Value != 1 {
			return false
		}
	}
	return page.Has(name)
}

// requireAllSeen expects a page on which no collector failed or lacks access.
func requireAllSeen(t testing.TB, page exportertest.Page) {
	t.Helper()
	require.Empty(t, page.Find("collector_unavailable"))
	require.True(t, allOnes(page, "collector_success"), page)
}

func requireNoHang(t testing.TB, page exportertest.Page) {
	t.Helper()
	require.Empty(t, page.Find(blocker, "cause", "hanging"), "a live transaction was called hanging")
}
