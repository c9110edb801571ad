package clienttest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
)

const confluentKafka = "2.16.2"

// Loader is a producer on librdkafka that writes to partition 0. Each start has a new id.
type Loader struct {
	App
	Timeout time.Duration // a minute if zero
	// Lengths are those of its transactions, over and over.
	Lengths    []time.Duration
	WriteEvery time.Duration // half a second if zero
}

// Librdkafka runs a loader through Python's confluent-kafka.
func Librdkafka(t testing.TB, kafka *kafkatest.Stage, l Loader) *Client {
	library, err := kafkatest.Cached("confluent-kafka-"+confluentKafka, func(dir string) error {
		return kafkatest.RunIn(dir, "python3", "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--target", dir, "confluent-kafka=="+confluentKafka)
	})
	require.NoError(t, err)
	args := []string{
		program("librdkafka", "loader.py"), "--servers=" + kafka.Servers(), "--application=" + l.Name, "--topic=" + l.Topic,
		fmt.Sprint("--timeout-ms=", cmp.Or(l.Timeout, time.Minute).Milliseconds()),
		fmt.Sprint("--write-every-ms=", cmp.Or(l.WriteEvery, 500*time.Millisecond).Milliseconds()),
	}
	for _, length := range l.Lengths {
		args = append(args, fmt.Sprint("--length-ms=", length.Milliseconds()))
	}
	return start(t, kafka, func() *exec.Cmd {
		cmd := exec.Command("python3", args...)
		cmd.Env = append(os.Environ(), "PYTHONPATH="+library)
		return cmd
	})
}
