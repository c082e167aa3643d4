//go:build linux && (amd64 || arm64)

package jail

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"testing"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// With one of these as its first argument, the test binary is a child.
const (
	makeAttempts = "make-attempts"
	doWork       = "do-work"
	exitAtOnce   = "exit-at-once"
)

// A plan tells a child how to jail itself, and what to aim at.
type plan struct {
	Wall      string // a key of walls
	NewThread bool   // whether the thread that makes the attempts is younger than the jail
	Landlock  int    // the version that the kernel is to report, or 0 for its own
	Targets   targets
}

// A report is a child's answer.
type report struct {
	Missing  []string
	Error    string
	Outcomes map[string]string // by attempt: succeeded, wasRefused, or an error that is no refusal
}

const (
	succeeded  = "succeeded"
	wasRefused = "was refused"
)

var walls = map[string]func() (missing []string, err error){
	"none":         steps(),
	"prepare":      steps(prepare),
	"capabilities": steps(dropCapabilities),
	"landlock":     steps(applyLandlock),
	"seccomp":      steps(forbidNewPrivileges, applySeccomp),
	"all":          wholeJail,
	"all, with a thread that cannot take the filter": func() ([]string, error) {
		oldThread()(func() {
			must(forbidNewPrivileges())
			filterThisThread(seccomp.SyscallGroup{Action: refused, Names: []string{"acct"}}, 0)
		})
		return wholeJail()
	},
}

func prepare() error { return Prepare(handedDescriptor) }

func wholeJail() ([]string, error) {
	must(prepare())
	return Enter()
}

func steps(list ...func() error) func() ([]string, error) {
	return func() ([]string, error) {
		for _, step := range list {
			must(step())
		}
		return nil, nil
	}
}

// The main thread never exits, so it is kept from goroutines whose thread must.
func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	if len(os.Args) == 1 {
		os.Exit(m.Run())
	}
	switch os.Args[1] {
	case makeAttempts:
		var p plan
		must(json.Unmarshal([]byte(os.Args[2]), &p))
		must(json.NewEncoder(os.Stdout).Encode(follow(p)))
	case doWork:
		work()
	case exitAtOnce:
	default:
		os.Exit(m.Run())
	}
	unix.Exit(0) // Unlike os.Exit, this writes no coverage files.
}

// must ends a child that has gone wrong.
func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func follow(p plan) report {
	onThread := oldThread()
	if p.Landlock != 0 {
		pretendLandlock(p.Landlock)
	}
	before := threadIDs("self")
	missing, err := walls[p.Wall]()
	if err != nil {
		return report{Error: err.Error()}
	}
	if p.NewThread {
		onThread = threadNotIn(before)
	}

	outcomes := map[string]string{}
	onThread(func() {
		for _, a := range attempts {
			outcomes[a.name] = outcome(a.try(p.Targets))
		}
	})
	return report{Missing: missing, Outcomes: outcomes}
}

func outcome(err error) string {
	switch {
	case err == nil:
		return succeeded
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.EACCES), errors.Is(err, unix.EBADF):
		return wasRefused
	default:
		return "failed: " + err.Error()
	}
}

// oldThread takes a thread for good, and returns a function that runs others on it.
func oldThread() func(func()) {
	jobs := make(chan func())
	done := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		for job := range jobs {
			job()
			done <- struct{}{}
		}
	}()
	run := func(job func()) {
		jobs <- job
		<-done
	}
	run(func() {})
	return run
}

// threadNotIn takes threads until the runtime has had to start another.
func threadNotIn(old map[int]bool) func(func()) {
	for {
		run := oldThread()
		var id int
		run(func() { id = unix.Gettid() })
		if !old[id] {
			return run
		}
	}
}

func threadIDs(process string) map[int]bool {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%s/task", process))
	must(err)
	ids := map[int]bool{}
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		must(err)
		ids[id] = true
	}
	return ids
}

// filterThisThread returns what the kernel does, which is a descriptor if the flags ask for one.
func filterThisThread(group seccomp.SyscallGroup, flags uintptr) uintptr {
	program, err := assemble(group)
	must(err)
	result, err := load(append(program, bpf.RetConstant{Val: uint32(seccomp.ActionAllow)}), flags)
	must(err)
	return result
}

// pretendLandlock makes the kernel give this thread an older version of Landlock. The library then does as it does on
// most users' kernels, which cannot restrict all threads in one call.
func pretendLandlock(version int) {
	must(forbidNewPrivileges())
	question := seccomp.NameWithConditions{
		Name:       "landlock_create_ruleset",
		Conditions: seccomp.ArgumentConditions{equals(2, unix.LANDLOCK_CREATE_RULESET_VERSION)},
	}
	group := seccomp.SyscallGroup{
		Action:             unix.SECCOMP_RET_USER_NOTIF,
		NamesWithCondtions: []seccomp.NameWithConditions{question},
	}
	listener := filterThisThread(group, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	go answerWith(listener, version)
}

// answerWith gives a result to each call that a filter hands over, until the jail forbids that.
func answerWith(listener uintptr, result int) {
	ioctl := func(request uintptr, argument unsafe.Pointer) unix.Errno {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, request, uintptr(argument))
		return errno
	}
	for {
		var call [10]uint64 // This is struct seccomp_notif, which starts with an ID.
		errno := ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call))
		if errno == unix.EPERM {
			return
		}
		if errno != 0 {
			continue // A signal interrupted one side or the other.
		}
		answer := [3]uint64{call[0], uint64(result)} // This is struct seccomp_notif_resp.
		_ = ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
	}
}
