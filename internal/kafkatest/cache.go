package kafkatest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

var cached sync.Map

// Cached returns a directory of the user's cache, which fill has filled in this run or an earlier one.
func Cached(name string, fill func(dir string) error) (string, error) {
	once, _ := cached.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir := filepath.Join(cache, "kafka_txn_exporter", name)
		fetched := filepath.Join(dir, "fetched")
		if _, err := os.Stat(fetched); err == nil {
			return dir, nil
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return "", err
		}
		if err := fill(dir); err != nil {
			return "", fmt.Errorf("preparing %s: %w", name, err)
		}
		return dir, os.WriteFile(fetched, nil, 0o644)
	}))
	return once.(func() (string, error))()
}

// Versioned is a name for the cache that changes with the content.
func Versioned(name string, content []byte) string {
	return fmt.Sprintf("%s-%.4x", name, sha256.Sum256(content))
}

// Jars has Maven fetch a pom's dependencies, and returns them as a class path.
func Jars(name string, pom []byte, flags ...string) (string, error) {
	dir, err := Cached(name, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o644); err != nil {
			return err
		}
		return RunIn(dir, "mvn", append(flags, "-q", "-B", "-DoutputDirectory="+dir, "dependency:copy-dependencies")...)
	})
	return filepath.Join(dir, "*"), err
}

// RunIn runs a program to its end. An error has its output.
func RunIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}
