// Package lacking runs a command as if the kernel lacked Landlock or seccomp.
//
// The test binary is the wrapper. When it is started with the arguments from [Args], it installs a filter that gives
// ENOSYS for the mechanisms' system calls, and becomes the command. All that the command starts inherits the filter.
package lacking

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
)

// Mechanisms is a set of the kernel's mechanisms, joined with |.
type Mechanisms int

// These are the mechanisms that can be hidden.
const (
	Landlock Mechanisms = 1 << iota
	Seccomp
)

const marker = "-as-if-lacking"

// Args returns a command line that runs the given one without the mechanisms. It skips the test where that cannot be
// done. The wrapper keeps its process ID, environment and descriptors for the command.
func Args(t testing.TB, hidden Mechanisms, command ...string) []string {
	t.Helper()
	if !seccomp.Supported() {
		t.Skip("SKIPPED: hiding a mechanism takes a seccomp filter, which this system lacks")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return append([]string{self, marker, strconv.Itoa(int(hidden))}, command...)
}

func init() {
	if len(os.Args) < 4 || os.Args[1] != marker {
		return
	}
	err := become(os.Args[2], os.Args[3:])
	fmt.Fprintln(os.Stderr, "lacking:", err)
	os.Exit(125)
}

// become returns only if it fails.
func become(mechanisms string, command []string) error {
	hidden, err := strconv.Atoi(mechanisms)
	if err != nil {
		return err
	}
	program, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	group := seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(syscall.ENOSYS)}
	if Mechanisms(hidden)&Landlock != 0 {
		group.Names = append(group.Names, "landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self")
	}
	if Mechanisms(hidden)&Seccomp != 0 {
		group.Names = append(group.Names, "seccomp")
	}

	runtime.LockOSThread() // The filter is on this thread, so the same one must run the command.
	policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{group}}
	// Root can do without no_new_privs, which would hide a command's failure to set it.
	err = seccomp.LoadFilter(seccomp.Filter{Policy: policy})
	if errors.Is(err, syscall.EACCES) {
		err = seccomp.LoadFilter(seccomp.Filter{Policy: policy, NoNewPrivs: true})
	}
	if err != nil {
		return err
	}
	return syscall.Exec(program, command, os.Environ())
}
