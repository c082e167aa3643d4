package child

import "golang.org/x/sys/unix"

// dieWithParent repeats what the parent has asked of the kernel, which forgets it if the program's file has
// capabilities. It must be called on the first thread, since any other could end and take the request with it.
func dieWithParent() {
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0) // It fails only for an unknown signal.
}
