//go:build linux

package isolation

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestSuite(t *testing.T) { enginetest.Run(t, shared) }

func procFile(t *testing.T, c *child, name string) string {
	t.Helper()
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", c.pid.Load(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// openFiles returns what each of a child's descriptors refers to.
func openFiles(c *child) []string {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", c.pid.Load()))
	var targets []string
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

func TestAChildIsJailedBeforeItHasAJob(t *testing.T) {
	// This descriptor is not closed on exec, as when a shell leaves one open.
	inherited, err := unix.Open(t.TempDir(), unix.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(inherited)
	e := startReal(t, func(o *Options) { o.Strict = true })
	spare := e.pool.spares[e]

	if environment := procFile(t, spare, "environ"); environment != "" {
		t.Errorf("its environment is %q", environment)
	}
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", spare.pid.Load()))
	if len(threads) < 2 {
		t.Fatalf("its threads are %v", threads)
	}
	for _, thread := range threads {
		status := procFile(t, spare, "task/"+thread.Name()+"/status")
		for _, want := range []string{"NoNewPrivs:\t1", "Seccomp:\t2", "CapEff:\t0000000000000000"} {
			if !strings.Contains(status, want) {
				t.Errorf("a thread lacks %q", want)
			}
		}
	}

	// Go's runtime keeps the last two kinds open itself.
	expected := regexp.MustCompile(`^(/dev/null|pipe:.*|socket:.*|/memfd:mayfly-snapshot.*|.*/runtime-\w+\.zip|` +
		`/proc/\d+/pagemap|anon_inode:\[event(poll|fd)\]|/sys/fs/cgroup/.*)$`)
	for _, file := range openFiles(spare) {
		if !expected.MatchString(file) {
			t.Errorf("it has %s open", file)
		}
	}
}

func TestChildrenShareTheirCodeAndTheirSnapshot(t *testing.T) {
	inodes := map[string]bool{}
	for _, tenant := range []string{"a", "b"} {
		value(t, shared, newJob(tenant, "1"))
		maps := procFile(t, childOf(shared, tenant), "maps")
		for _, pattern := range []string{`r-xp \S+ \S+ (\d+) +/memfd:mayfly-code`, `(\d+) +/memfd:mayfly-snapshot`} {
			match := regexp.MustCompile(pattern).FindStringSubmatch(maps)
			if match == nil {
				t.Fatalf("nothing matches %s in\n%s", pattern, maps)
			}
			inodes[match[1]] = true
		}
	}
	if len(inodes) != 2 {
		t.Errorf("they map the files %v", inodes)
	}

	template := shared.template.Shared()
	for _, file := range []*os.File{template.Code, template.Snapshot.File} {
		if _, err := file.WriteAt([]byte{1}, 0); !errors.Is(err, unix.EPERM) {
			t.Errorf("a write to %s gave %v", file.Name(), err)
		}
	}
}

func TestAChildServesOneTenantForSoManyRuns(t *testing.T) {
	const runs = 3
	e := startReal(t, func(o *Options) { o.ChildRuns = runs })
	tenantOf := map[*child]string{}
	jobs := map[*child]int{}
	for range 2 * runs {
		for _, tenant := range []string{"a", "b"} {
			job := newJob(tenant, "")
			c, err := e.pool.acquire(t.Context(), e, job)
			if err != nil {
				t.Fatal(err)
			}
			e.pool.release(c, job)
			if earlier, seen := tenantOf[c]; seen && earlier != tenant {
				t.Errorf("a child of %s was given to %s", earlier, tenant)
			}
			tenantOf[c] = tenant
			jobs[c]++
		}
	}
	for c, count := range jobs {
		if count != runs {
			t.Fatalf("a child had %d jobs", count)
		}
		<-c.exited
	}
}

func TestAReplacedChildFinishesItsRuns(t *testing.T) {
	e := startReal(t, func(o *Options) { o.ChildRuns = 2 })
	stdin, typed := io.Pipe()
	job := newJob("a", "input()")
	job.Stdin = stdin
	outcome := inBackground(t.Context(), t, e, job)
	old := childOf(e, "a")
	for range 2 {
		value(t, e, newJob("a", "1"))
	}
	if childOf(e, "a") == old {
		t.Error("the child was not replaced")
	}

	fmt.Fprintln(typed, "still here")
	if o := outcome(); o.Value == nil || o.Value.Text != "'still here'" {
		t.Errorf("got %s, %+v", o.Status, o.Exception)
	}
	<-old.exited
}

func TestIdleChildrenEnd(t *testing.T) {
	few := startReal(t, func(o *Options) { o.IdleChildren = 1 })
	value(t, few, newJob("a", "1"))
	first := childOf(few, "a")
	value(t, few, newJob("b", "1"))
	if childOf(few, "a") != nil || childOf(few, "b") == nil {
		t.Fatal("the child that was idle longest did not make way")
	}
	<-first.exited

	brief := startReal(t, func(o *Options) { o.ChildIdle = 10 * time.Millisecond })
	value(t, brief, newJob("a", "import time; time.sleep(0.1); 1"))
	if !testenv.Eventually(func() bool { return childOf(brief, "a") == nil }) {
		t.Error("an idle child was kept")
	}
}

func signal(t *testing.T, c *child, s syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(int(c.pid.Load()), s); err != nil {
		t.Fatal(err)
	}
}

func TestAKilledChildEndsOnlyItsOwnRuns(t *testing.T) {
	spinning := inBackground(t.Context(), t, shared, newJob("killed", "while True: pass"))
	asking := newJob("killed", "from mayfly._host import ask; ask('wait')")
	asking.Ask = func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	waiting := inBackground(t.Context(), t, shared, asking)
	stdin, typed := io.Pipe()
	other := newJob("spared", "input()")
	other.Stdin = stdin
	spared := inBackground(t.Context(), t, shared, other)

	signal(t, childOf(shared, "killed"), syscall.SIGKILL)
	expectLost(t, spinning(), "signal: killed")
	expectLost(t, waiting(), "signal: killed")
	value(t, shared, newJob("killed", "1"))

	// A service manager sends this to every process, while the parent is still finishing its requests.
	signal(t, childOf(shared, "spared"), syscall.SIGTERM)
	fmt.Fprintln(typed, "fine")
	if o := spared(); o.Status != engines.Success {
		t.Errorf("another tenant's run ended as %s, %+v", o.Status, o.Exception)
	}
}

func TestAChildThatMissesADeadlineIsKilled(t *testing.T) {
	beside := inBackground(t.Context(), t, shared, newJob("hung", "import time; time.sleep(999)"))
	stopped := childOf(shared, "hung")
	signal(t, stopped, syscall.SIGSTOP)

	job := newJob("hung", "1")
	job.Limits.Time = 10 * time.Millisecond
	if o, err := shared.Run(t.Context(), job); err != nil || o.Status != engines.Timeout {
		t.Errorf("got %s, %v", o.Status, err)
	}
	expectLost(t, beside(), "deadline")
	<-stopped.exited
	value(t, shared, newJob("hung", "1"))
}

func TestATimeoutKeepsItsFilesAndItsChild(t *testing.T) {
	value(t, shared, newJob("late", "1"))
	before := childOf(shared, "late")
	job := newJob("late", "with open('early.txt', 'w') as f: f.write('kept')\nwhile True: pass")
	job.Limits.Time = time.Second
	o, err := shared.Run(t.Context(), job)
	kept := len(o.Files) == 1 && string(o.Files[0].Data) == "kept"
	if err != nil || o.Status != engines.Timeout || !kept || len(o.Truncated) > 0 {
		t.Errorf("%+v, %v", o, err)
	}
	if childOf(shared, "late") != before {
		t.Error("the child was replaced")
	}
}

func TestCodeThatIsStoppedInAQuestionGoesNoFurther(t *testing.T) {
	const code = `
import os
from mayfly._host import ask
try:
    ask("stop")
finally:
    os.write(1, b"went on")`
	for range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		var stdout bytes.Buffer
		job := newJob("", code)
		job.Stdout = &stdout
		job.Ask = func(context.Context, string, []byte) ([]byte, error) {
			cancel()
			return nil, nil
		}
		if _, err := shared.Run(ctx, job); !errors.Is(err, context.Canceled) || stdout.Len() > 0 {
			t.Fatalf("%v, %q", err, &stdout)
		}
		cancel()
	}
}

func TestAChildKeepsNoInputOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "on-disk")
	if err := os.WriteFile(path, []byte("disk"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	job := newJob("files", "open('a').read() + open('b').read()")
	job.Inputs = []engines.Input{{Name: "a", Size: 4, Content: file}, input("b", "memory")}
	if got := value(t, shared, job); got != "'diskmemory'" {
		t.Error(got)
	}
	hasNone := func() bool {
		files := strings.Join(openFiles(childOf(shared, "files")), " ")
		return !strings.Contains(files, path) && !strings.Contains(files, "mayfly-input")
	}
	if !testenv.Eventually(hasNone) {
		t.Errorf("it has %v open", openFiles(childOf(shared, "files")))
	}
}

func TestClosingEndsRunsAndChildren(t *testing.T) {
	e := startReal(t, func(*Options) {})
	started := make(chan struct{})
	job := newJob("a", "print()\nwhile True: pass")
	job.Stdout = writerFunc(func() { close(started) })
	ended := make(chan error)
	go func() {
		_, err := e.Run(t.Context(), job)
		ended <- err
	}()
	<-started
	pid := childOf(e, "a").pid.Load()
	if err := e.Close(); err != nil {
		t.Error(err)
	}
	if err := <-ended; !errors.Is(err, engines.ErrClosed) || isRunning(pid) {
		t.Errorf("the run ended with %v; its child is running: %v", err, isRunning(pid))
	}
}

func isRunning(pid int64) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && !bytes.Contains(status, []byte("State:\tZ"))
}

// parentName makes the test's program call holdAChild.
const parentName = "mayfly-test-parent"

// holdAChild prints the ID of a child, and waits to be killed.
func holdAChild() {
	fmt.Println(shared.pool.spares[shared].pid.Load())
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

func TestNoChildOutlivesItsParent(t *testing.T) {
	// Were the child orphaned outside this process's session, the kernel would wake it, and it could end by itself.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	parent := exec.CommandContext(t.Context(), "/proc/self/exe")
	parent.Args = []string{parentName}
	_, stdinErr := parent.StdinPipe()
	stdout, err := parent.StdoutPipe()
	if err := errors.Join(stdinErr, err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	var pid int64
	if _, err := fmt.Fscan(bufio.NewReader(stdout), &pid); err != nil {
		t.Fatal(err)
	}

	// A stopped child cannot notice that its socket has closed.
	err = errors.Join(syscall.Kill(int(pid), syscall.SIGSTOP), parent.Process.Kill())
	if err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	if !testenv.Eventually(func() bool { return !isRunning(pid) }) {
		_ = syscall.Kill(int(pid), syscall.SIGKILL)
		t.Error("the child is still there")
	}
}
