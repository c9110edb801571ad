//go:build !linux

package proctest

import "syscall"

// dieWithParent has no counterpart outside Linux, so test cleanup alone ends the child.
func dieWithParent() *syscall.SysProcAttr { return nil }
