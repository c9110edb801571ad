package main

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-kit/log/level"
	"github.com/prometheus/client_golang/prometheus"

	"kafka_txn_exporter/internal/config"
	"kafka_txn_exporter/internal/engine"
)

// fleet is the clusters that are served. They share nothing, so that none can delay another.
type fleet struct {
	// own are added to each cluster's page.
	own []prometheus.Collector

	mu      sync.Mutex
	members []*member // replaced, never changed
}

type member struct {
	config.Cluster
	engine *engine.Engine
	page   http.Handler
}

func (f *fleet) all() []*member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members
}

func named(members []*member, name string) *member {
	if n := slices.IndexFunc(members, func(m *member) bool { return m.Name == name }); n >= 0 {
		return members[n]
	}
	return nil
}

// replace serves these clusters from now on. One that has not changed keeps its engine, and so its memory.
func (f *fleet) replace(clusters []config.Cluster) (kept int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	former := f.members
	f.members = nil
	for _, cluster := range clusters {
		m := named(former, cluster.Name)
		if m != nil && m.Same(cluster) {
			kept++
		} else {
			m = &member{Cluster: cluster, engine: engine.New(cluster.Options, cluster.Logger)}
			m.page = newMetricsHandler(m.engine, f.own...)
		}
		f.members = append(f.members, m)
	}
	for _, m := range former {
		if !slices.Contains(f.members, m) {
			_ = level.Info(m.Logger).Log("msg", "Forgetting a cluster that was changed or removed")
			go m.engine.Close()
		}
	}
	return kept
}

// serve scrapes a configured cluster. A request can never name an address.
func (f *fleet) serve(w http.ResponseWriter, r *http.Request, name string) {
	m := named(f.all(), name)
	if m == nil {
		http.Error(w, fmt.Sprintf("the clusters file has no cluster %q", name), http.StatusNotFound)
		return
	}
	// It fails only on a connection that is gone.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(m.Timeout + clientPatience))
	m.page.ServeHTTP(w, r)
}

func (f *fleet) probe(w http.ResponseWriter, r *http.Request) {
	if targets := r.URL.Query()["target"]; len(targets) == 1 {
		f.serve(w, r, targets[0])
	} else {
		http.Error(w, "name one cluster, as in "+config.ProbePath+"?target=NAME", http.StatusBadRequest)
	}
}

func (f *fleet) longestTimeout() (longest time.Duration) {
	for _, m := range f.all() {
		longest = max(longest, m.Timeout)
	}
	return longest
}
