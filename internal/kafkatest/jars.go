package kafkatest

import (
	"cmp"
	_ "embed"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed pom.xml
var pom []byte

// Version is the Kafka release under test. KAFKA_VERSION overrides it.
var Version = cmp.Or(os.Getenv("KAFKA_VERSION"), "4.4.0")

// Major is the first number of Version.
func Major() int { return major(Version) }

func major(version string) int {
	number, _ := strconv.Atoi(strings.Split(version, ".")[0]) // Maven refuses what is no version.
	return number
}

// classPath is a release's jars, which Maven fetches once, and these directories.
func classPath(t testing.TB, version string, dirs ...string) string {
	for _, program := range []string{"java", "mvn"} {
		_, err := exec.LookPath(program)
		require.NoError(t, err, "tests on real Kafka need JDK 25 and Maven")
	}
	jars, err := Jars("kafka-"+version, pom, "-Dkafka.version="+version)
	require.NoError(t, err)
	return strings.Join(append([]string{jars}, dirs...), string(os.PathListSeparator))
}
