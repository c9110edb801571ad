package diagnosis

import (
	"encoding/csv"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The rules are tested with the same table.
func TestLateMeansWhatItDoesInTheRules(t *testing.T) {
	file, err := os.Open("../../alerts/tests/late.csv")
	require.NoError(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	require.Equal(t, []string{"name", "held_seconds", "timeout_seconds", "pause_seconds", "application_silent",
		"usual_seconds", "usual_pause_seconds", "usual_transactions", "interval_seconds", "cause", "late"}, rows[0])
	require.Greater(t, len(rows), 1)
	seconds := func(cell string) Maybe[time.Duration] {
		if cell == "" {
			return Maybe[time.Duration]{}
		}
		d, err := time.ParseDuration(cell + "s")
		require.NoError(t, err)
		return known(d)
	}
	for _, row := range rows[1:] {
		d := &Diagnoser{report: &Report{Interval: seconds(row[8]).Value}}
		hold := &Hold{
			Verified: seconds(row[1]).Value, Blocker: Blocker{Timeout: seconds(row[2])}, Pause: seconds(row[3]), ApplicationSilent: row[4] == "true",
			Usual: Usual{seconds(row[5]).Value, seconds(row[6]).Value, int(seconds(row[7]).Value / second)}, Cause: Cause(row[9]),
		}
		require.Equal(t, row[10] == "true", d.late(hold), row[0])
	}
}
