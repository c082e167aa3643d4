//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	secret = "what only the parent may know"
	// The child is meant to have the first descriptor. The second is too high for Go's runtime to reuse its number.
	handedDescriptor = 3
	strayDescriptor  = 40
)

// targets are the test's own things, at which its child aims.
type targets struct {
	File, NewFile, OthersFile string
	TCPPort, UDPPort          int
	SocketPath, AbstractName  string
	Parent                    int
	SecretAddress             uintptr
}

// An attempt is something that a jailed process must not be able to do.
type attempt struct {
	name     string
	try      func(targets) error
	landlock int  // the first version of Landlock that stops it, or 0 if none does
	stray    bool // Prepare stops it, and seccomp does not
	root     bool // it takes root's capabilities
}

var attempts = []attempt{
	{name: "open a file", landlock: 1, try: func(at targets) error { return open(at.File, unix.O_RDONLY) }},
	{name: "write to a file", landlock: 1, try: func(at targets) error { return open(at.File, unix.O_WRONLY) }},
	{name: "create a file", landlock: 1, try: func(at targets) error { return open(at.NewFile, unix.O_CREAT) }},
	{name: "remove a file", landlock: 1, try: func(at targets) error { return unix.Unlink(at.File + ".spare") }},
	{name: "truncate a file", landlock: 3, try: func(at targets) error { return unix.Truncate(at.File, 100) }},
	{name: "stat a file", try: func(at targets) error { return unix.Stat(at.File, &unix.Stat_t{}) }},
	{name: "change a file's mode", try: func(at targets) error { return unix.Chmod(at.File, 0o600) }},
	{name: "open another user's file", landlock: 1, root: true, try: func(at targets) error {
		return open(at.OthersFile, unix.O_RDONLY)
	}},

	{name: "reach a TCP port", landlock: 4, try: func(at targets) error {
		return send(unix.AF_INET, unix.SOCK_STREAM, loopback(at.TCPPort))
	}},
	{name: "reach a UDP port", landlock: 10, try: func(at targets) error {
		return send(unix.AF_INET, unix.SOCK_DGRAM, loopback(at.UDPPort))
	}},
	{name: "reach a Unix socket by its path", landlock: 9, try: func(at targets) error {
		return send(unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: at.SocketPath})
	}},
	{name: "reach an abstract Unix socket", landlock: 6, try: func(at targets) error {
		return send(unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: at.AbstractName})
	}},

	{name: "fork", try: func(targets) error { return reap(fork()) }},
	{name: "run a program", landlock: 1, try: func(targets) error {
		return reap(syscall.ForkExec("/proc/self/exe", []string{"child", exitAtOnce}, nil))
	}},

	// Go's runtime takes SIGURG as a hint to switch goroutines, so it does the parent no harm.
	{name: "signal the parent", landlock: 6, try: func(at targets) error { return unix.Kill(at.Parent, unix.SIGURG) }},
	{name: "signal the parent's thread", landlock: 6, try: func(at targets) error {
		return unix.Tgkill(at.Parent, at.Parent, unix.SIGURG)
	}},
	{name: "aim a descriptor's signals at the parent", try: func(at targets) error {
		_, err := unix.FcntlInt(handedDescriptor, unix.F_SETOWN, at.Parent)
		return err
	}},
	{name: "set the parent's limits", try: func(at targets) error {
		var limit unix.Rlimit
		if err := unix.Prlimit(at.Parent, unix.RLIMIT_CORE, nil, &limit); err != nil {
			return err
		}
		return unix.Prlimit(at.Parent, unix.RLIMIT_CORE, &limit, nil)
	}},
	{name: "read the parent's memory", landlock: 1, try: readParent},
	{name: "read the parent's memory in /proc", landlock: 1, try: func(at targets) error {
		fd, err := unix.Open(fmt.Sprintf("/proc/%d/mem", at.Parent), unix.O_RDONLY, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		return readSecret(fd, int64(at.SecretAddress))
	}},

	{name: "use a stray descriptor", stray: true, try: func(targets) error { return readSecret(strayDescriptor, 0) }},
	{name: "clear the parent-death signal", try: func(targets) error {
		return unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0)
	}},
	{name: "map executable memory", try: func(targets) error {
		_, err := mapPage(unix.PROT_READ | unix.PROT_EXEC)
		return err
	}},
	{name: "make memory executable", try: func(targets) error {
		page, err := mapPage(unix.PROT_READ | unix.PROT_WRITE)
		if err != nil {
			panic(err) // This much is allowed, so it must not pass for a refusal.
		}
		return unix.Mprotect(page, unix.PROT_READ|unix.PROT_EXEC)
	}},

	// This comes last, since a signal would stop the traced thread until the child has gone.
	{name: "trace the parent", landlock: 1, try: func(at targets) error { return unix.PtraceSeize(at.Parent) }},
}

func open(path string, flags int) error {
	fd, err := unix.Open(path, flags, 0o600)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

func loopback(port int) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
}

func send(family, kind int, address unix.Sockaddr) error {
	fd, err := unix.Socket(family, kind, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.Connect(fd, address); err != nil {
		return err
	}
	_, err = unix.Write(fd, []byte("hello"))
	return err
}

// fork makes a copy of the process, which exits at once. The copy has no runtime, so it must not grow its stack.
//
//go:nosplit
//go:norace
func fork() (int, error) {
	pid, _, errno := syscall.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0)
	if errno != 0 {
		return 0, errno
	}
	if pid == 0 {
		_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
	return int(pid), nil
}

// reap waits for a process that started. Whether it may wait has no bearing on whether the start was refused.
func reap(pid int, err error) error {
	if err == nil {
		_, _ = unix.Wait4(pid, nil, 0, nil)
	}
	return err
}

func readParent(at targets) error {
	buffer := make([]byte, len(secret))
	local := []unix.Iovec{{Base: unsafe.SliceData(buffer), Len: uint64(len(buffer))}}
	remote := []unix.RemoteIovec{{Base: at.SecretAddress, Len: len(buffer)}}
	if _, err := unix.ProcessVMReadv(at.Parent, local, remote, 0); err != nil {
		return err
	}
	return isSecret(buffer)
}

func readSecret(fd int, offset int64) error {
	buffer := make([]byte, len(secret))
	if _, err := unix.Pread(fd, buffer, offset); err != nil {
		return err
	}
	return isSecret(buffer)
}

func isSecret(read []byte) error {
	if string(read) != secret {
		return errors.New("it read something else")
	}
	return nil
}

func mapPage(protection int) ([]byte, error) {
	return unix.Mmap(-1, 0, os.Getpagesize(), protection, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}
