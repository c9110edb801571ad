package proctest

import (
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Tool returns the path of a program that tools/ pins, which it builds on first use.
func Tool(t testing.TB, name string) string {
	t.Helper()
	RunOnce(t, "make", "-C", RepoPath(), "bin/tools/"+name)
	return RepoPath("bin", "tools", name)
}

var runs sync.Map

// RunOnce runs a command once for all the tests of a package.
func RunOnce(t testing.TB, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	run, _ := runs.LoadOrStore(cmd.String(), sync.OnceValues(cmd.CombinedOutput))
	out, err := run.(func() ([]byte, error))()
	require.NoError(t, err, "%s: %s", cmd, out)
}
