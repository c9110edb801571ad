//go:build drill

package drill

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

// replicationPanels need an incident on three nodes to show anything.
var replicationPanels = []string{"Replication stalls", "Follower lag", "Silent followers", "Longest replication stalls"}

type panel struct {
	Title   string
	Targets []struct{ Expr string }
	Panels  []panel
}

func (p panel) all() []panel {
	panels := []panel{p}
	for _, child := range p.Panels {
		panels = append(panels, child.all()...)
	}
	return panels
}

// requireData runs the queries of the chosen panels over the time of the incidents. Each panel must show something.
func requireData(t *testing.T, s *stack, since time.Time, chosen func(title string) bool) {
	variables := strings.NewReplacer("$job", ".*", "$cluster", ".*", "$topic", ".*", "$application", ".*", "$__range", "10m", "$__interval", "15s", "$__rate_interval", "30s")
	var shown []string
	paths := proctest.Glob(t, proctest.RepoPath("dashboards", "*.json"))
	require.Len(t, paths, 2)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var dashboard panel
		require.NoError(t, json.Unmarshal(content, &dashboard))
		for _, p := range dashboard.all() {
			if len(p.Targets) == 0 || !chosen(p.Title) {
				continue
			}
			proctest.Eventually(t, 90*time.Second, func() error { // The review is up to a minute behind.
				err := fmt.Errorf("%q has no data", p.Title)
				for _, target := range p.Targets {
					result, _, _, failed := s.prometheus.QueryRange(t.Context(), variables.Replace(target.Expr), prometheus.Range{Start: since, End: time.Now(), Step: 5 * time.Second})
					require.NoError(t, failed, "%s: %s", p.Title, target.Expr)
					if len(result.(model.Matrix)) > 0 {
						err = nil
					}
				}
				return err
			})
			shown = append(shown, p.Title)
		}
	}
	require.NotEmpty(t, shown)
	t.Logf("%d panels show data", len(shown))
}
