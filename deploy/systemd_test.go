//go:build e2e

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUnit(t *testing.T) {
	const name = "kafka_txn_exporter.service"
	// systemd only checks that the program exists, so this one stands in.
	program, err := os.Executable()
	require.NoError(t, err)
	unit := filepath.Join(t.TempDir(), name)
	write(t, unit, strings.Replace(read(t, "systemd/"+name), "/usr/local/bin/kafka_txn_exporter", program, 1))

	out, err := exec.Command("systemd-analyze", "verify", unit).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.NotContains(t, string(out), name, "a misspelt setting is only a warning")
	// An exposure of at most 2.0 in 10.
	run(t, ".", "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
}
