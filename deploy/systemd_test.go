//go:build e2e

package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/proctest"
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

// The unit's own commands run here, with the variables that systemd would give them.
func TestUnitStartsAndReloads(t *testing.T) {
	unit := strings.Replace(read(t, "systemd/kafka_txn_exporter.service"), "/usr/local/bin/kafka_txn_exporter", exportertest.Binary(t), 1)
	command := func(key string, env ...string) *exec.Cmd {
		cmd := exec.Command("sh", "-c", "exec "+regexp.MustCompile(key + "=(.*)").FindStringSubmatch(unit)[1])
		cmd.Env = env
		return cmd
	}
	addr := proctest.FreeAddr(t)
	service := proctest.Start(t, command("ExecStart", "LISTEN_ADDRESS="+addr, "ARGS=--kafka.server="+abandonedTransaction(t)+" --topic.filter=^pay"))
	service.Await(func() error { return proctest.Listening(addr) })
	require.NoError(t, command("ExecReload", fmt.Sprint("MAINPID=", service.PID())).Run())
	require.Eventually(t, func() bool { return strings.Contains(service.Output(), "Reloaded") }, time.Minute, 10*time.Millisecond)
	require.Zero(t, service.Stop())
}
