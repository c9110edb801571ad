package proctest

import "syscall"

// dieWithParent covers a test binary that panics or times out, where no cleanup runs.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
