//go:build drill

package drill

import (
	"os/exec"
	"regexp"
	"slices"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
)

// listOpen gives the ids that "kafka_txn_exporter list" shows for an application.
func (i incident) listOpen(application string) []string {
	i.Helper()
	table, err := exec.Command(exportertest.Binary(i), "list", "--kafka.server="+i.Servers(), "--application="+application).Output()
	require.NoError(i, err)
	i.Logf("list:\n%s", table)
	ids := regexp.MustCompile(regexp.QuoteMeta(application)+`-[\w-]+`).FindAllString(string(table), -1)
	slices.Sort(ids)
	return slices.Compact(ids)
}
