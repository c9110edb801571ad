package kafkatest

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

//go:embed pom.xml
var pom []byte

// Version is the Kafka release under test. KAFKA_VERSION overrides it.
var Version = cmp.Or(os.Getenv("KAFKA_VERSION"), "4.4.0")

// Major is the first number of Version.
func Major() int {
	major, _ := strconv.Atoi(strings.Split(Version, ".")[0]) // Maven refuses what is no version.
	return major
}

// classPath is Kafka's jars, and these directories.
func classPath(t testing.TB, dirs ...string) string {
	jars, err := jarDir()
	require.NoError(t, err)
	return strings.Join(append([]string{filepath.Join(jars, "*")}, dirs...), string(os.PathListSeparator))
}

// jarDir has Maven fetch the release once, and returns where its jars are.
var jarDir = sync.OnceValues(func() (string, error) {
	for _, program := range []string{"java", "mvn"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("tests on real Kafka need JDK 17 or later and Maven, but %s is not on the PATH", program)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kafka_txn_exporter", "kafka-"+Version)
	fetched := filepath.Join(dir, "fetched")
	if _, err := os.Stat(fetched); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o644); err != nil {
		return "", err
	}
	mvn := exec.Command("mvn", "-q", "-B", "-Dkafka.version="+Version, "-DoutputDirectory="+dir, "dependency:copy-dependencies")
	mvn.Dir = dir
	if out, err := mvn.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetching Kafka %s with Maven: %w\n%s", Version, err, out)
	}
	return dir, os.WriteFile(fetched, nil, 0o644)
})
