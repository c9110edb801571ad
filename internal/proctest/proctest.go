// Package proctest runs servers as child processes of a test, and leaves none behind.
package proctest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Process is a running child.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs cmd until the test ends. A failed test shows the end of its output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithParent()
	require.NoError(t, cmd.Start())

	p := &Process{t: t, cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Stop reports the exit code.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			output := p.Output()
			t.Logf("end of the output of %s:\n%s", filepath.Base(cmd.Path), output[max(0, len(output)-2000):])
		}
	})
	return p
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the process has printed so far.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.log)
	require.NoError(p.t, err)
	return string(output)
}

// Freeze suspends the process: its sockets stay open, and silent.
func (p *Process) Freeze() { require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGSTOP)) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGCONT)) }

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Stop asks the process to shut down, waits for it and returns its exit code.
func (p *Process) Stop() int {
	require.NoError(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		p.t.Fatalf("%s ignored SIGTERM for a minute", p.cmd.Path)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Await polls until ready returns nil. It fails the test if the process ends first.
func (p *Process) Await(ready func() error) {
	p.t.Helper()
	Eventually(p.t, 2*time.Minute, func() error {
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended while starting", p.cmd.Path)
		default:
		}
		return ready()
	})
}

// Eventually polls try on the test's own goroutine until it returns nil.
func Eventually(t testing.TB, within time.Duration, try func() error) {
	t.Helper()
	deadline := time.Now().Add(within)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", within, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Listening returns nil once something accepts connections at addr.
func Listening(addr string) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

var handedOut sync.Map

// FreeAddr returns a loopback address that nothing listens on.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		addr := listener.Addr().String()
		if _, taken := handedOut.LoadOrStore(addr, true); !taken {
			return addr
		}
	}
}

// goMod is found before any test can change the directory.
var goMod, errGoMod = exec.Command("go", "env", "GOMOD").Output()

// RepoPath resolves a path from the root of the checkout.
func RepoPath(elem ...string) string {
	if errGoMod != nil {
		panic(errGoMod)
	}
	return filepath.Join(filepath.Dir(string(goMod)), filepath.Join(elem...))
}

// Glob is the paths that match, of which there must be some.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}
