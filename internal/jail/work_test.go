//go:build linux && (amd64 || arm64)

package jail

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"golang.org/x/sys/unix"
)

// divider is a wasm module with one page of memory, which exports div(a, b i32) i32.
const divider = "\x00asm\x01\x00\x00\x00" +
	"\x01\x07\x01\x60\x02\x7f\x7f\x01\x7f" + // the type
	"\x03\x02\x01\x00" + // the function
	"\x05\x03\x01\x00\x01" + // the memory
	"\x07\x07\x01\x03div\x00\x00" + // the export
	"\x0a\x09\x01\x07\x00\x20\x00\x20\x01\x6d\x0b" // the code

// work is a child that does in the jail what a real one must. It prints what it found, and waits for its input to end.
func work() {
	ctx := context.Background()
	own, err := os.Open("/proc/self/status")
	must(err)
	must(prepare())
	_, err = io.ReadAll(own) // It was not inherited, so it must still be open.
	must(err)
	pageMap, err := os.Open("/proc/self/pagemap")
	if !errors.Is(err, os.ErrNotExist) { // gVisor has none.
		must(err)
	}
	_, err = os.ReadFile("/proc/self/maps")
	must(err)
	engine := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigCompiler())
	compiled, err := engine.CompileModule(ctx, []byte(divider))
	must(err)
	_, err = Enter()
	must(err)

	if pageMap != nil {
		_, err = pageMap.ReadAt(make([]byte, 8), 0)
		must(err)
	}
	exerciseRuntime()
	module, err := engine.InstantiateModule(ctx, compiled, wazero.NewModuleConfig())
	must(err)
	quotient, err := module.ExportedFunction("div").Call(ctx, 84, 2)
	must(err)
	_, trap := module.ExportedFunction("div").Call(ctx, 84, 0)
	fmt.Println(quotient[0], trap != nil, mapFile(receiveFile()), timesOut(receiveFile()))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func exerciseRuntime() {
	for range 20 {
		oldThread()
	}
	// The collector can stop this goroutine only with a signal.
	go func() {
		for spins := 0; ; spins++ { //nolint:revive // The loop must make no calls.
		}
	}()
	time.Sleep(time.Millisecond)
	_, _ = rand.Read(make([]byte, 8<<20))
	debug.FreeOSMemory()
}

func receiveFile() *os.File {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(handedDescriptor, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	must(err)
	messages, err := unix.ParseSocketControlMessage(control[:size])
	must(err)
	fds, err := unix.ParseUnixRights(&messages[0])
	must(err)
	return os.NewFile(uintptr(fds[0]), "received")
}

func mapFile(file *os.File) string {
	info, err := file.Stat()
	must(err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
	must(err)
	mapped[0] = '!'
	must(unix.Madvise(mapped, unix.MADV_DONTNEED))
	text := string(mapped)
	must(unix.Munmap(mapped))
	must(file.Close())
	return text
}

// timesOut reads from a pipe that stays empty, which takes the poller.
func timesOut(pipe *os.File) bool {
	must(pipe.SetReadDeadline(time.Now().Add(time.Millisecond)))
	_, err := pipe.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// startWork starts that child, and returns when it has done its work. The thread that started it ends with endParent.
func startWork(t *testing.T, user *syscall.Credential) (child *exec.Cmd, endParent func()) {
	t.Helper()
	need(t, seccompRemedy())
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	child = exec.CommandContext(ctx, "/proc/self/exe", doWork)
	// This leaves SIGKILL to mean that the parent has died.
	child.Cancel = func() error { return child.Process.Signal(unix.SIGTERM) }
	child.Env = []string{}
	child.Stderr = os.Stderr
	child.ExtraFiles = []*os.File{socketWithFiles(t)}
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL, Credential: user}
	_, err := child.StdinPipe()
	ok(t, err)
	output, err := child.StdoutPipe()
	ok(t, err)

	parent, endParent := context.WithCancel(t.Context())
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		started <- child.Start()
		<-parent.Done()
	}()
	t.Cleanup(func() {
		endParent()
		_ = child.Wait() // It is killed.
	})
	ok(t, <-started)

	line, err := bufio.NewReader(output).ReadString('\n')
	ok(t, err)
	if want := "42 true " + secret + " true\n"; line != want {
		t.Fatalf("got %q, want %q", line, want)
	}
	return child, endParent
}

// socketWithFiles returns a socket on which a file and an empty pipe are waiting.
func socketWithFiles(t *testing.T) *os.File {
	t.Helper()
	own := func(fd int) *os.File {
		file := os.NewFile(uintptr(fd), "")
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	memory, err := unix.MemfdCreate("file", unix.MFD_CLOEXEC)
	ok(t, err)
	_, err = own(memory).WriteString(secret)
	ok(t, err)
	pipe := make([]int, 2)
	ok(t, unix.Pipe2(pipe, unix.O_CLOEXEC|unix.O_NONBLOCK))
	own(pipe[0])
	own(pipe[1])
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	ok(t, err)
	own(sockets[0])
	for _, fd := range []int{memory, pipe[0]} {
		ok(t, unix.Sendmsg(sockets[0], []byte{0}, unix.UnixRights(fd), nil, 0))
	}
	return own(sockets[1])
}

func TestGoAndCompiledWasmRunInTheJail(t *testing.T) {
	startWork(t, nil)
	if os.Geteuid() == 0 {
		startWork(t, &syscall.Credential{Uid: nobody, Gid: nobody})
	}
}

func TestAJailedChildDiesWithItsParent(t *testing.T) {
	child, endParent := startWork(t, nil)
	endParent()
	if err := child.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("the child ended with %v", err)
	}
}

func TestTheKernelShowsEveryThreadJailed(t *testing.T) {
	child, _ := startWork(t, nil)
	pid := strconv.Itoa(child.Process.Pid)
	shows := func(file string, lines ...string) {
		text, err := os.ReadFile("/proc/" + pid + "/" + file)
		ok(t, err)
		for _, line := range lines {
			pattern := "(?m)^" + strings.ReplaceAll(line, " ", `\s+`) + "$"
			if !regexp.MustCompile(pattern).Match(text) {
				t.Errorf("%s lacks the line %q:\n%s", file, line, text)
			}
		}
	}
	shows("oom_score_adj", "1000")
	shows("limits", "Max core file size 0 0 bytes ")
	status := []string{"Seccomp: 2", "CapInh: 0+", "CapPrm: 0+", "CapEff: 0+"}
	// gVisor shows neither of these.
	if _, err := os.Stat("/proc/self/coredump_filter"); err == nil {
		shows("coredump_filter", "0+")
		status = append(status, "NoNewPrivs: 1")
	}
	for id := range threadIDs(pid) {
		shows(fmt.Sprintf("task/%d/status", id), status...)
	}
}
