//go:build linux && (amd64 || arm64)

package jail

import (
	"fmt"
	"os"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	refused       = seccomp.ActionErrno | seccomp.Action(unix.EPERM)
	unimplemented = seccomp.ActionErrno | seccomp.Action(unix.ENOSYS)
)

// seccompRemedy says how to get seccomp filters, or nothing if they are there.
func seccompRemedy() string {
	// A kernel that has filters gets as far as trying to read this one, from address zero.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, 0)
	switch errno {
	case unix.EFAULT:
		return ""
	case unix.ENOSYS, unix.EINVAL:
		return "use a kernel built with CONFIG_SECCOMP_FILTER, and no emulator"
	default:
		return "allow the seccomp system call in the service's or container's filter"
	}
}

func applySeccomp() error {
	program, err := filter(os.Getpid())
	if err != nil {
		return err
	}
	// The library's LoadFilter drops this answer, and so would report success with no filter in place.
	thread, err := load(program, unix.SECCOMP_FILTER_FLAG_TSYNC)
	if thread != 0 {
		return fmt.Errorf("thread %d already has a filter of its own", thread)
	}
	return err
}

// filter returns the program that the kernel runs on each system call of the process with this ID.
func filter(pid int) ([]bpf.Instruction, error) {
	groups := []seccomp.SyscallGroup{{Action: seccomp.ActionAllow, Names: allowed}}
	for _, call := range limitedCalls(pid) {
		group := seccomp.SyscallGroup{Action: seccomp.ActionAllow}
		for _, form := range call.forms {
			entry := seccomp.NameWithConditions{Name: call.name, Conditions: form}
			group.NamesWithCondtions = append(group.NamesWithCondtions, entry)
		}
		groups = append(groups, group)
	}
	// A filter cannot see the flags of clone3. This answer makes the C library use clone instead.
	groups = append(groups, seccomp.SyscallGroup{Action: unimplemented, Names: []string{"clone3"}})

	var program []bpf.Instruction
	for _, group := range groups {
		part, err := assemble(group)
		if err != nil {
			return nil, err
		}
		program = append(program, part...)
	}
	return append(program, bpf.RetConstant{Val: uint32(refused)}), nil
}

// assemble returns a part of the program, which goes on to the next part unless the call is in the group.
//
// The library cannot be given all the groups at once. When a call's arguments do not match, its program goes on to
// compare the last argument that it read, as if that were the call's number. So futex's operation 10 would be judged
// as mprotect, and allowed. A part of its own begins by reading the architecture and the number afresh.
func assemble(group seccomp.SyscallGroup) ([]bpf.Instruction, error) {
	const undecided = seccomp.ActionTrap
	policy := seccomp.Policy{DefaultAction: undecided, Syscalls: []seccomp.SyscallGroup{group}}
	part, err := policy.Assemble()
	if err != nil {
		return nil, err
	}
	for i, instruction := range part {
		if instruction == (bpf.RetConstant{Val: uint32(undecided)}) {
			part[i] = bpf.Jump{Skip: uint32(len(part) - i - 1)}
		}
	}
	return part, nil
}

// load gives the kernel a filter, and returns its answer.
func load(program []bpf.Instruction, flags uintptr) (uintptr, error) {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return 0, err
	}
	code := make([]unix.SockFilter, len(raw))
	for i, instruction := range raw {
		code[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	header := &unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	answer, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(header)))
	if errno != 0 {
		return 0, errno
	}
	return answer, nil
}
