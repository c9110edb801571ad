package clienttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/kafkatest"
	"kafka_txn_exporter/internal/proctest"
)

func program(elem ...string) string {
	return proctest.RepoPath(append([]string{"internal", "clienttest", "programs"}, elem...)...)
}

func read(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// classPath fetches the libraries of a directory under programs/, and compiles its one source file.
func classPath(t testing.TB, name string) string {
	pom, source := read(t, program(name, "pom.xml")), proctest.Glob(t, program(name, "*.java"))[0]
	jars, err := kafkatest.Jars(kafkatest.Versioned(name, pom), pom)
	require.NoError(t, err)
	classes, err := kafkatest.Cached(kafkatest.Versioned(name+"-classes", slices.Concat(pom, read(t, source))), func(dir string) error {
		return kafkatest.RunIn(dir, "javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", jars, "-d", dir, source)
	})
	require.NoError(t, err)
	return strings.Join([]string{classes, program(name), jars}, string(filepath.ListSeparator))
}

// java prepares a program with the system properties that all of them read. Its state outlives a restart.
func java(t testing.TB, kafka *kafkatest.Stage, name string, app App, args ...string) func() *exec.Cmd {
	state := t.TempDir()
	args = slices.Concat(kafkatest.LightJVM, []string{
		"-Xmx512m", "-cp", classPath(t, name), "-Djava.io.tmpdir=" + t.TempDir(),
		"-Dservers=" + kafka.Servers(), "-Dstate=" + state, "-Dapplication=" + app.Name, "-Dtopic=" + app.Topic,
	}, args)
	return func() *exec.Cmd { return exec.Command("java", args...) }
}

// Spring runs transactions of 300 ms under the default timeout, and rolls back every fifth.
func Spring(t testing.TB, kafka *kafkatest.Stage, app App) *Client {
	return start(t, kafka, java(t, kafka, "spring", app, "Orders"))
}

// Streams copies the topic from to the app's, with exactly_once_v2. Its repartition topic begins with the app's name.
func Streams(t testing.TB, kafka *kafkatest.Stage, app App, from string) *Client {
	return start(t, kafka, java(t, kafka, "streams", app, "-Dfrom="+from, "Relay"))
}

// StreamsInStreamsGroup is Streams on the group protocol of KIP-1071.
func StreamsInStreamsGroup(t testing.TB, kafka *kafkatest.Stage, app App, from string) *Client {
	return start(t, kafka, java(t, kafka, "streams", app, "-Dfrom="+from, "Relay", "streams"))
}

// Readers runs two Java consumers on each topic: group TOPIC.default with the default settings, and TOPIC.committed with read_committed.
func Readers(t testing.TB, kafka *kafkatest.Stage, topics ...string) *Client {
	return start(t, kafka, java(t, kafka, "reader", App{}, append([]string{"Readers"}, topics...)...))
}
