//go:build linux && (amd64 || arm64)

package jail

import (
	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"
)

// allowed lists the system calls that a jailed process may make with any arguments.
var allowed = []string{
	// These use descriptors that it holds or is sent.
	"read", "write", "writev", "pread64", "pwrite64", "recvmsg", "ppoll", "fstat", "close",
	// Go's runtime waits with these. It may make its poller only when it first needs one.
	"epoll_pwait", "epoll_ctl", "epoll_create1", "eventfd2", "nanosleep", "sched_yield", "restart_syscall",
	// It preempts goroutines and catches faults with signals.
	"rt_sigreturn", "rt_sigprocmask", "rt_sigaction", "sigaltstack", "getpid", "gettid",
	"munmap", "clock_gettime", "getrandom", "sched_getaffinity", "exit", "exit_group",
	// In a program with cgo, the C library starts the threads.
	"brk", "set_robust_list", "rseq", "clock_nanosleep",
}

// threadFlags are all that Go, glibc and musl give to clone for a new thread.
const threadFlags = unix.CLONE_THREAD | unix.CLONE_VM | unix.CLONE_FS | unix.CLONE_FILES | unix.CLONE_SIGHAND |
	unix.CLONE_SYSVSEM | unix.CLONE_SETTLS | unix.CLONE_PARENT_SETTID | unix.CLONE_CHILD_CLEARTID | unix.CLONE_DETACHED

// These are from linux/futex.h.
const (
	futexWait       = 0
	futexWake       = 1
	futexRequeue    = 3
	futexWaitBitset = 9
	futexPrivate    = 128
	futexRealTime   = 256
)

// A limitedCall is a system call that is allowed if its arguments meet all the conditions of any one form.
type limitedCall struct {
	name  string
	forms []seccomp.ArgumentConditions
}

// limitedCalls lists the system calls that are allowed with only some arguments, for the process with this ID.
func limitedCalls(pid int) []limitedCall {
	return []limitedCall{
		// This leaves out priority inheritance, where the kernel has had serious flaws.
		{"futex", oneOf(1,
			futexWait|futexPrivate, futexWake|futexPrivate, futexRequeue|futexPrivate,
			futexWaitBitset|futexPrivate, futexWaitBitset|futexPrivate|futexRealTime,
			futexWait, futexWake, futexWaitBitset|futexRealTime)},
		{"madvise", oneOf(2,
			unix.MADV_DONTNEED, unix.MADV_FREE, unix.MADV_HUGEPAGE, unix.MADV_NOHUGEPAGE, unix.MADV_COLLAPSE)},
		{"mmap", allOf(onlyBits(2, unix.PROT_READ|unix.PROT_WRITE))},
		{"mprotect", allOf(onlyBits(2, unix.PROT_READ|unix.PROT_WRITE))},
		{"tgkill", oneOf(0, uint64(pid))},
		{"clone", allOf(hasBit(0, unix.CLONE_THREAD), onlyBits(0, threadFlags))},
		{"fcntl", oneOf(1, unix.F_GETFL, unix.F_GETFD, unix.F_SETFD, unix.F_DUPFD_CLOEXEC, unix.F_GET_SEALS)},
		// O_ASYNC on a terminal would have the kernel signal the processes in its foreground.
		{"fcntl", allOf(equals(1, unix.F_SETFL), lacksBits(2, unix.O_ASYNC))},
	}
}

func oneOf(argument uint32, values ...uint64) []seccomp.ArgumentConditions {
	var forms []seccomp.ArgumentConditions
	for _, value := range values {
		forms = append(forms, seccomp.ArgumentConditions{equals(argument, value)})
	}
	return forms
}

func allOf(conditions ...seccomp.Condition) []seccomp.ArgumentConditions {
	return []seccomp.ArgumentConditions{conditions}
}

func equals(argument uint32, value uint64) seccomp.Condition {
	return seccomp.Condition{Argument: argument, Operation: seccomp.Equal, Value: value}
}

func hasBit(argument uint32, bit uint64) seccomp.Condition {
	return seccomp.Condition{Argument: argument, Operation: seccomp.BitsSet, Value: bit}
}

func lacksBits(argument uint32, bits uint64) seccomp.Condition {
	return seccomp.Condition{Argument: argument, Operation: seccomp.BitsNotSet, Value: bits}
}

func onlyBits(argument uint32, bits uint64) seccomp.Condition {
	return lacksBits(argument, ^bits)
}
