//go:build linux && (amd64 || arm64)

package jail

import (
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// These tests run the filter in an interpreter, so they can ask about calls that would be unsafe to make.

const ownPID = 1000

// A judge returns the filter's answer to a system call.
type judge func(architecture uint32, number int, arguments [6]uint64) seccomp.Action

func newJudge(t *testing.T) (ask judge, native uint32) {
	t.Helper()
	program, err := filter(ownPID)
	ok(t, err)
	machine, err := bpf.NewVM(program)
	ok(t, err)
	ask = func(architecture uint32, number int, arguments [6]uint64) seccomp.Action {
		// This is struct seccomp_data. The interpreter reads each word as big-endian.
		words := []uint32{uint32(number), architecture, 0, 0}
		for _, argument := range arguments {
			words = append(words, uint32(argument), uint32(argument>>32))
		}
		var data []byte
		for _, word := range words {
			data = binary.BigEndian.AppendUint32(data, word)
		}
		action, err := machine.Run(data)
		ok(t, err)
		return seccomp.Action(action)
	}
	if runtime.GOARCH == "arm64" {
		return ask, unix.AUDIT_ARCH_AARCH64
	}
	return ask, unix.AUDIT_ARCH_X86_64
}

// The list is written out again so that nothing is allowed without a change to a test.
func TestTheFilterAllowsOnlyTheseCalls(t *testing.T) {
	want := strings.Fields(`brk clock_gettime clock_nanosleep clone close epoll_create1 epoll_ctl epoll_pwait eventfd2
		exit exit_group fcntl fstat futex getpid getrandom gettid madvise mmap mprotect munmap nanosleep ppoll
		pread64 pwrite64 read recvmsg restart_syscall rseq rt_sigaction rt_sigprocmask rt_sigreturn sched_getaffinity
		sched_yield set_robust_list sigaltstack tgkill write writev`)
	ask, native := newJudge(t)
	table, err := arch.GetInfo("")
	ok(t, err)
	samples := [][6]uint64{{}, {ownPID, unix.F_GETFL, unix.MADV_DONTNEED}, {threadFlags}}
	var got []string
	for number := range 1024 {
		refusal := refused
		if number == unix.SYS_CLONE3 {
			refusal = unimplemented
		}
		for _, arguments := range samples {
			action := ask(native, number, arguments)
			if action == seccomp.ActionAllow {
				got = append(got, table.SyscallNumbers[number])
				break
			}
			if action != refusal {
				t.Errorf("call %d gets the answer %#x", number, uint32(action))
			}
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestTheFilterAllowsOnlyTheseArguments(t *testing.T) {
	ask, native := newJudge(t)
	for _, c := range []struct {
		name     string
		number   int
		argument int
		want     []uint64
	}{
		{"fcntl", unix.SYS_FCNTL, 1, []uint64{
			unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL, unix.F_DUPFD_CLOEXEC, unix.F_GET_SEALS,
		}},
		{"madvise", unix.SYS_MADVISE, 2, []uint64{
			unix.MADV_DONTNEED, unix.MADV_FREE, unix.MADV_HUGEPAGE, unix.MADV_NOHUGEPAGE, unix.MADV_COLLAPSE,
		}},
		{"mmap", unix.SYS_MMAP, 2, []uint64{0, 1, 2, 3}},
		{"mprotect", unix.SYS_MPROTECT, 2, []uint64{0, 1, 2, 3}},
		{"futex", unix.SYS_FUTEX, 1, []uint64{0, 1, 128, 129, 131, 137, 265, 393}},
		{"tgkill", unix.SYS_TGKILL, 0, []uint64{ownPID}},
		{"clone", unix.SYS_CLONE, 0, nil},
	} {
		var got []uint64
		for value := range uint64(2048) {
			// The kernel ignores the upper half of many arguments, so that must be no way round.
			for _, whole := range []uint64{value, value | 1<<32} {
				var arguments [6]uint64
				arguments[c.argument] = whole
				if ask(native, c.number, arguments) != refused {
					got = append(got, whole)
				}
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
	if ask(native, unix.SYS_FCNTL, [6]uint64{0, unix.F_SETFL, unix.O_ASYNC | unix.O_NONBLOCK}) != refused {
		t.Error("O_ASYNC can be set")
	}
}

func TestTheFilterLetsCloneMakeOnlyThreads(t *testing.T) {
	ask, native := newJudge(t)
	if ask(native, unix.SYS_CLONE, [6]uint64{threadFlags}) != seccomp.ActionAllow {
		t.Error("a thread is refused")
	}
	for _, flags := range []uint64{
		threadFlags &^ unix.CLONE_THREAD,
		threadFlags | unix.CLONE_NEWUSER, threadFlags | unix.CLONE_NEWNET, threadFlags | unix.CLONE_NEWNS,
		threadFlags | unix.CLONE_PARENT, threadFlags | unix.CLONE_PIDFD, threadFlags | unix.CLONE_VFORK,
	} {
		if ask(native, unix.SYS_CLONE, [6]uint64{flags}) != refused {
			t.Errorf("the flags %#x are allowed", flags)
		}
	}
}

func TestTheFilterRefusesOtherArchitectures(t *testing.T) {
	const x32 = 0x40000000
	ask, native := newJudge(t)
	for number := range 1024 {
		for _, action := range []seccomp.Action{
			ask(unix.AUDIT_ARCH_I386, number, [6]uint64{}),
			ask(unix.AUDIT_ARCH_ARM, number, [6]uint64{}),
			ask(native, number|x32, [6]uint64{}),
		} {
			if action != refused && action != unimplemented {
				t.Errorf("call %d gets the answer %#x", number, uint32(action))
			}
		}
	}
}
