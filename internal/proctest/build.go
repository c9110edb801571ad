package proctest

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// toolModules says which module under tools/ pins each program.
var toolModules = map[string]string{
	"promtool": "prometheus", "prometheus": "prometheus",
	"amtool": "alertmanager", "alertmanager": "alertmanager",
	"vmalert": "victoriametrics", "victoria-metrics": "victoriametrics",
}

// Tool returns the path of a pinned program. Go builds it into its cache on first use.
func Tool(t testing.TB, name string) string {
	t.Helper()
	require.Contains(t, toolModules, name)
	return GoOnce(t, "-C", RepoPath("tools", toolModules[name]), "tool", "-n", name)
}

var goRuns sync.Map

// GoOnce runs the go command once for all the tests of a package, and returns what it printed.
func GoOnce(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Stderr = &stderr
	run, _ := goRuns.LoadOrStore(cmd.String(), sync.OnceValues(cmd.Output))
	out, err := run.(func() ([]byte, error))()
	require.NoError(t, err, "%s: %s", cmd, &stderr)
	return strings.TrimSpace(string(out))
}
