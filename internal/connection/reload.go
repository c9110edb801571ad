package connection

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/go-kit/log"
	"github.com/go-kit/log/level"
	"github.com/segmentio/kafka-go/sasl"
)

// files remembers the content of each file that was read. An unreadable one counts as empty.
// Times and inodes would miss a swapped symlink or a quick rewrite.
type files map[string][]byte

func (fs files) read(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	fs[path] = content
	return content, err
}

// readSecret reads a file that holds one line.
func (fs files) readSecret(path string) (string, error) {
	content, err := fs.read(path)
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(content), byteOrderMark), "\r\n")
	switch {
	case secret == "":
		return "", fmt.Errorf("%s is empty", path)
	case strings.ContainsAny(secret, "\x00\r\n"):
		return "", fmt.Errorf("%s must hold one line of UTF-8 text", path)
	}
	return secret, nil
}

func (fs files) changed() bool {
	for path, before := range fs {
		if now, _ := os.ReadFile(path); !bytes.Equal(now, before) {
			return true
		}
	}
	return false
}

// reloader keeps a value in step with the files that it was built from. While they
// are unusable, as in the middle of a rotation, it keeps the last good value.
type reloader[T any] struct {
	logger log.Logger
	build  func(files) (T, error)

	mu          sync.Mutex
	value       T
	good, tried files // read for value, and by the latest build
}

func newReloader[T any](logger log.Logger, build func(files) (T, error)) (*reloader[T], error) {
	r := &reloader[T]{logger: logger, build: build}
	return r, r.rebuild()
}

func (r *reloader[T]) current() T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tried.changed() {
		if err := r.rebuild(); err != nil {
			_ = level.Warn(r.logger).Log("msg", "changed connection files are unusable: keeping the last good ones", "err", err)
		}
	}
	return r.value
}

func (r *reloader[T]) rebuild() error {
	r.tried = files{}
	value, err := r.build(r.tried)
	// An empty file can be valid, but one that has become empty is being rewritten.
	for path, content := range r.tried {
		if len(content) == 0 && len(r.good[path]) > 0 {
			return fmt.Errorf("%s is now empty or unreadable", path)
		}
	}
	if err == nil {
		r.value, r.good = value, r.tried
	}
	return err
}

// reloadingMechanism logs in with the current credentials.
type reloadingMechanism struct {
	name       string // fixed, because the handshake sends it before Start
	mechanisms *reloader[sasl.Mechanism]
}

func newReloadingMechanism(logger log.Logger, build func(files) (sasl.Mechanism, error)) (*reloadingMechanism, error) {
	m := &reloadingMechanism{}
	var err error
	m.mechanisms, err = newReloader(logger, func(fs files) (sasl.Mechanism, error) {
		built, err := build(fs)
		switch {
		case err != nil:
			return nil, err
		case m.name == "":
			m.name = built.Name()
		case m.name != built.Name():
			return nil, errors.New("a change of sasl.mechanism needs a reload (SIGHUP) or a restart")
		}
		return built, nil
	})
	return m, err
}

func (m *reloadingMechanism) Name() string { return m.name }

func (m *reloadingMechanism) Start(ctx context.Context) (sasl.StateMachine, []byte, error) {
	return m.mechanisms.current().Start(ctx)
}

// DropTickets is called when a broker refuses a login. It reports whether the next one may differ.
func (m *reloadingMechanism) DropTickets() bool {
	kerberos, hasTickets := m.mechanisms.current().(*gssapiMechanism)
	if hasTickets {
		kerberos.tickets.Clear() // The broker may have a new key.
	}
	return hasTickets
}
