package isolation

import "syscall"

// childAttributes have the kernel kill a child with its parent, and keep a terminal's signals from it.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
