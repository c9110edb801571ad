//go:build e2e

package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"kafka_txn_exporter/internal/exportertest"
	"kafka_txn_exporter/internal/proctest"
)

// TestImage builds the Dockerfile as it is, and runs the image. Nothing is pulled, and no engine is needed.
func TestImage(t *testing.T) {
	store := t.TempDir()
	buildah := []string{"--root=" + store + "/root", "--runroot=" + store + "/run", "--storage-driver=vfs"}
	t.Setenv("BUILDAH_ISOLATION", "chroot")
	call := func(args ...string) string {
		return strings.TrimSpace(run(t, proctest.RepoPath(), "buildah", append(buildah, args...)...))
	}

	// The builder is empty but for the CA roots. This machine's programs, Go and Go's caches are mounted into it.
	goEnv := func(name string) string { return strings.TrimSpace(run(t, ".", "go", "env", name)) }
	run(t, proctest.RepoPath(), "go", "mod", "download")
	builder := t.TempDir()
	write(t, builder+"/roots", read(t, "/etc/ssl/certs/ca-certificates.crt"))
	write(t, builder+"/Dockerfile", "FROM scratch\nCOPY roots /etc/ssl/certs/ca-certificates.crt\n"+
		"ENV PATH=/goroot/bin:/usr/bin:/bin GOMODCACHE=/modules GOCACHE=/cache GOTMPDIR=/src GOPROXY=off\n")
	base := regexp.MustCompile(`golang:\S+`).FindString(read(t, "../Dockerfile"))
	call("build", "--tag="+base, builder)
	build := []string{"build", "--pull-never", "--tag=exporter", "--build-arg=VERSION=1.2.3",
		"--volume=" + goEnv("GOROOT") + ":/goroot:ro", "--volume=" + goEnv("GOMODCACHE") + ":/modules:ro", "--volume=" + goEnv("GOCACHE") + ":/cache"}
	for _, dir := range append(proctest.Glob(t, "/lib*"), "/usr", "/bin") {
		build = append(build, fmt.Sprintf("--volume=%s:%[1]s:ro", dir))
	}
	call(append(build, ".")...)

	var image struct {
		OCIv1 struct{ Config struct{ Entrypoint []string } }
	}
	require.NoError(t, json.Unmarshal([]byte(call("inspect", "--type=image", "exporter")), &image))
	container := call("from", "--pull-never", "exporter")
	root := call("mount", container)
	require.FileExists(t, root+"/etc/ssl/certs/ca-certificates.crt")
	require.NoFileExists(t, root+"/bin/sh")

	// The flags must follow the entry point.
	start := filepath.Join(t.TempDir(), "start")
	write(t, start, fmt.Sprintf("#!/bin/sh\nexec buildah %s run %s -- %s \"$@\"\n", strings.Join(buildah, " "), container, strings.Join(image.OCIv1.Config.Entrypoint, " ")))
	require.NoError(t, os.Chmod(start, 0o700))
	exporter := exportertest.StartBinary(t, start, "--kafka.server="+abandonedTransaction(t))
	inside := exporter.PID()
	for children := childrenOf(t, inside); len(children) > 0; children = childrenOf(t, inside) {
		inside = children[0]
	}
	defer func() { require.NoError(t, syscall.Kill(inside, syscall.SIGKILL)) }() // It would outlive buildah.

	require.True(t, untilFound(exporter).Has("exporter_build_info", "version", "1.2.3"))
	require.Regexp(t, `(?s)^Name:\tkafka_txn_expor.*\nUid:\t65534\t`, read(t, fmt.Sprintf("/proc/%d/status", inside)))
}

func childrenOf(t *testing.T, pid int) (children []int) {
	for _, path := range proctest.Glob(t, fmt.Sprintf("/proc/%d/task/*/children", pid)) {
		var child int
		if _, err := fmt.Sscan(read(t, path), &child); err == nil {
			children = append(children, child)
		}
	}
	return children
}
