//go:build drill

package drill

import (
	"cmp"
	"encoding/json"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
)

// lane is one cluster as Prometheus sees it. Lanes share a Kafka, but watch only the
// topics and groups that start with their name, so their notifications stay apart.
type lane struct {
	name string
	// watches has one entry per exporter: alike for replicas, different for shards. The default is one.
	watches []watch
}

// watch overrides an exporter's filters, or the flags that it connects with.
type watch struct {
	topics, groups string
	connect        []string
}

// fleet is the exporters of all lanes, and the file through which Prometheus discovers them.
type fleet struct {
	t           *testing.T
	servers     string
	targetsFile string
	probed      map[string]*exportertest.Exporter

	mu        sync.Mutex
	exporters map[string][]*exportertest.Exporter
}

// startLanes returns how many exporters it started.
func (f *fleet) startLanes(lanes []lane) (started int) {
	f.exporters = map[string][]*exportertest.Exporter{}
	for _, l := range lanes {
		if l.watches == nil {
			l.watches = []watch{{}}
		}
		for _, w := range l.watches {
			f.exporters[l.name] = append(f.exporters[l.name], f.startExporter(l.name, w))
			started++
		}
	}
	f.publish()
	return started
}

func (f *fleet) startExporter(lane string, w watch) *exportertest.Exporter {
	own := "^" + lane + `($|\.)`
	if w.connect == nil {
		w.connect = []string{"--kafka.server=" + f.servers}
	}
	return exportertest.Start(f.t, append([]string{"--topic.filter=" + cmp.Or(w.topics, own), "--group.filter=" + cmp.Or(w.groups, own)}, w.connect...)...)
}

// publish renames the file into place, so that Prometheus never reads half of it.
func (f *fleet) publish() {
	var groups []map[string]any
	for lane, exporters := range f.exporters {
		for _, exporter := range exporters {
			groups = append(groups, map[string]any{"targets": []string{exporter.Addr}, "labels": map[string]string{"cluster": lane}})
		}
	}
	for cluster, exporter := range f.probed {
		groups = append(groups, map[string]any{"targets": []string{exporter.Addr}, "labels": map[string]string{"cluster": cluster, "__metrics_path__": "/probe"}})
	}
	content, err := json.Marshal(groups)
	require.NoError(f.t, err)
	require.NoError(f.t, os.WriteFile(f.targetsFile+".new", content, 0o600))
	require.NoError(f.t, os.Rename(f.targetsFile+".new", f.targetsFile))
}

func (f *fleet) exporter(lane string, n int) *exportertest.Exporter {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.exporters[lane][n]
}

// replaceExporter puts a lane's first exporter at a new address, as when a pod is replaced.
func (f *fleet) replaceExporter(lane string, w watch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.exporters[lane][0].Kill()
	f.exporters[lane][0] = f.startExporter(lane, w)
	f.publish()
}
