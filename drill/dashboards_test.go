//go:build drill

package drill

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/proctest"
)

type panel struct {
	Title   string
	Targets []struct{ Expr string }
	Panels  []panel
}

// queryDashboards runs each panel's queries over the time of the incidents.
func queryDashboards(t *testing.T, s *stack, since time.Time) {
	paths := proctest.Glob(t, proctest.RepoPath("dashboards", "*.json"))
	require.Len(t, paths, 2)
	variables := strings.NewReplacer("$job", ".*", "$cluster", ".*", "$topic", ".*", "$__range", "10m", "$__interval", "15s", "$__rate_interval", "30s")

	queries, empty := 0, []string{}
	var visit func(panel)
	visit = func(p panel) {
		series := 0
		for _, target := range p.Targets {
			result, _, _, err := s.prometheus.QueryRange(t.Context(), variables.Replace(target.Expr), prometheus.Range{Start: since, End: time.Now(), Step: 5 * time.Second})
			require.NoError(t, err, "%s: %s", p.Title, target.Expr)
			queries, series = queries+1, series+len(result.(model.Matrix))
		}
		if len(p.Targets) > 0 && series == 0 {
			empty = append(empty, p.Title)
		}
		for _, child := range p.Panels {
			visit(child)
		}
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var dashboard panel
		require.NoError(t, json.Unmarshal(content, &dashboard))
		visit(dashboard)
	}
	t.Logf("%d queries ran; panels with no data: %q", queries, empty)
	require.Less(t, len(empty), queries/5, "the incidents should fill most panels")
}
