package gvisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
)

// isWarm names a warm library, so that an engine with no pool restores a container for it.
const isWarm = "import sys; print('sklearn' in sys.modules)\n"

func script(t *testing.T, name string) string {
	t.Helper()
	code, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(code)
}

// runWarm returns the job's outcome and output, and fails unless its container was warm.
func runWarm(t *testing.T, e *Engine, job engines.Job, want engines.Status) (engines.Outcome, string) {
	t.Helper()
	job.Code = isWarm + job.Code
	o, out := run(t, e, job, want)
	rest, wasWarm := strings.CutPrefix(out, "True\n")
	if !wasWarm {
		t.Fatalf("the container was not warm: %s", out)
	}
	return o, rest
}

func startsWarm(t *testing.T, e *Engine, job engines.Job) bool {
	t.Helper()
	job.Code = isWarm + job.Code
	_, out := run(t, e, job, engines.Success)
	return strings.HasPrefix(out, "True\n")
}

// Making a checkpoint takes seconds, so these tests share one. The last of them destroys it.
func TestRestoredContainers(t *testing.T) {
	t.Parallel()
	options := Options{Dir: t.TempDir(), Restore: true, PoolLimits: enginetest.Limits()}
	e := start(t, options)
	if err := e.CheckRestore(); !errors.Is(err, ErrNoCheckpoint) {
		t.Fatalf(`before there is a checkpoint: %v (try "make gvisor-down gvisor-up")`, err)
	}

	// A pool makes the checkpoint, and an engine with none finds it.
	options.Pool = 1
	pooled := start(t, options)
	eventually(t, "there was a checkpoint", func() bool { return e.CheckRestore() == nil })
	eventually(t, "the pool was warm", func() bool { return startsWarm(t, pooled, engines.Job{}) })
	t.Run("code that configures an import does that import", func(t *testing.T) { checkOwnImports(t, pooled) })
	if err := pooled.Close(); err != nil {
		t.Fatal(err)
	}

	t.Run("nothing survives a run", func(t *testing.T) { checkNothingSurvives(t, e) })
	t.Run("randomness is fresh", func(t *testing.T) { checkRandomness(t, e) })
	t.Run("only the hash secret is shared", func(t *testing.T) { checkHashSecret(t, e) })
	t.Run("the results are those of a new container", func(t *testing.T) { checkSameResults(t, e) })
	t.Run("the memory limit is the code's own", func(t *testing.T) { checkMemoryLimit(t, e) })
	t.Run("attempts at the network are seen", func(t *testing.T) { checkAttemptsAreSeen(t, e, isWarm, "True\n") })
	t.Run("each setting holds", func(t *testing.T) {
		job := engines.Job{Code: script(t, "inside.py"), Inputs: text("in.txt", "x")}
		runWarm(t, e, job, engines.Success)
	})
	t.Run("the deadline holds", func(t *testing.T) {
		job := engines.Job{Code: "while True: pass", Limits: enginetest.Limits()}
		job.Limits.Time = 2 * time.Second
		runWarm(t, e, job, engines.Timeout)
	})
	t.Run("plain code is restored without the libraries", func(t *testing.T) { checkPlainCheckpoint(t, e) })
	t.Run("other limits start anew", func(t *testing.T) { checkOtherLimits(t, e) })
	t.Run("a bad checkpoint is removed", func(t *testing.T) { checkBadCheckpoints(t, e) })
}

func checkOwnImports(t *testing.T, e *Engine) {
	const backend = `import os
os.environ["MPLBACKEND"] = "svg"
import matplotlib
matplotlib.get_backend()`
	if o, _ := run(t, e, engines.Job{Code: backend}, engines.Success); o.Value.Text != "'svg'" {
		t.Errorf("the backend is %s", o.Value.Text)
	}

	job := engines.Job{
		Code:   "import matplotlib; matplotlib.rcParams['font.size']",
		Inputs: text("matplotlibrc", "font.size: 23"),
	}
	if o, _ := run(t, e, job, engines.Success); o.Value.Text != "23.0" {
		t.Errorf("the size of the font is %s", o.Value.Text)
	}
}

func checkNothingSurvives(t *testing.T, e *Engine) {
	const code = `import os, sklearn
print(hasattr(sklearn, "planted"), os.listdir("/tmp"), os.listdir("/inputs"), "x" in os.listdir("/dev/shm"))
sklearn.planted = True
for folder in ("/tmp", "/dev/shm"): open(folder + "/x", "w").close()`
	for _, name := range []string{"a.txt", "b.txt"} {
		_, out := runWarm(t, e, engines.Job{Code: code, Inputs: text(name, "x")}, engines.Success)
		if out != "False [] ['"+name+"'] False\n" {
			t.Errorf("it sees %s", out)
		}
	}
}

func checkRandomness(t *testing.T, e *Engine) {
	job := engines.Job{Code: script(t, "randomness.py")}
	_, first := runWarm(t, e, job, engines.Success)
	_, second := runWarm(t, e, job, engines.Success)
	if !strings.Contains(first, "a generator of Python's") || !strings.Contains(first, "a generator of numpy's") {
		t.Errorf("the search for generators does not work:\n%s", first)
	}
	for line := range strings.Lines(first) {
		if strings.Contains(second, line) {
			t.Errorf("two containers drew %s", line)
		}
	}
}

// The threat model says both that restored containers share the secret, and that others do not.
func checkHashSecret(t *testing.T, e *Engine) {
	hashes := func(e *Engine, code string) (first, second string) {
		_, first = run(t, e, engines.Job{Code: code}, engines.Success)
		_, second = run(t, e, engines.Job{Code: code}, engines.Success)
		return first, second
	}
	if first, second := hashes(e, "print(hash('numpy'))"); first != second {
		t.Errorf("restored containers have the hashes %s and %s", first, second)
	}
	options := e.options
	options.Restore = false
	if first, second := hashes(start(t, options), "print(hash('plain'))"); first == second {
		t.Errorf("two new containers have the hash %s", first)
	}
}

// The shared hash secret shows that the containers were restored.
func checkPlainCheckpoint(t *testing.T, e *Engine) {
	const code = `import os, random, sys
print(hash("plain"), "num" "py" in sys.modules, os.listdir("/tmp"))
open("/tmp/x", "w").close()
held = b"x" * (100 << 20)
random.random()`
	first, firstOut := run(t, e, engines.Job{Code: code}, engines.Success)
	second, secondOut := run(t, e, engines.Job{Code: code}, engines.Success)
	if firstOut != secondOut || !strings.HasSuffix(secondOut, " False []\n") {
		t.Errorf("they printed %q and %q", firstOut, secondOut)
	}
	if first.Value.Text == second.Value.Text {
		t.Errorf("both drew %s", first.Value.Text)
	}
	if first.PeakMemory < 100<<20 || first.PeakMemory > 150<<20 {
		t.Errorf("the peak is %d MiB", first.PeakMemory>>20)
	}
	run(t, e, engines.Job{Code: "held = b'x' * (270 << 20)"}, engines.OutOfMemory)
	run(t, e, engines.Job{Code: script(t, "inside.py"), Inputs: text("in.txt", "x")}, engines.Success)
	checkAttemptsAreSeen(t, e, "", "")
}

func checkSameResults(t *testing.T, e *Engine) {
	job := engines.Job{Code: script(t, "surroundings.py"), Limits: enginetest.Limits()}
	job.Limits.Memory = 1 << 30
	_, warm := runWarm(t, e, job, engines.Success)

	job.Code = isWarm + job.Code
	_, cold := run(t, start(t, Options{}), job, engines.Success)
	if !strings.Contains(cold, "ConvergenceWarning") {
		t.Errorf("there is no warning in:\n%s", cold)
	}
	want := strings.Split(cold, "\n")[1:]
	got := strings.Split(warm, "\n")
	for _, line := range slices.Concat(got, want) {
		if slices.Contains(got, line) != slices.Contains(want, line) {
			t.Errorf("warm is %v, and only that has: %s", slices.Contains(got, line), line)
		}
	}
}

// The limit is 256 MiB, and the libraries alone take about as much.
func checkMemoryLimit(t *testing.T, e *Engine) {
	allocate := func(mebibytes int) engines.Job {
		return engines.Job{Code: fmt.Sprintf("held = b'x' * (%d << 20)", mebibytes)}
	}
	o, _ := runWarm(t, e, allocate(190), engines.Success)
	if o.PeakMemory < 190<<20 || o.PeakMemory > 240<<20 {
		t.Errorf("the peak is %d MiB", o.PeakMemory>>20)
	}
	runWarm(t, e, allocate(270), engines.OutOfMemory)
}

func checkOtherLimits(t *testing.T, e *Engine) {
	for name, change := range map[string]func(*engines.Limits){
		"little memory":   func(l *engines.Limits) { l.Memory = 128 << 20 },
		"fewer processes": func(l *engines.Limits) { l.Processes = 2 },
		"less to write":   func(l *engines.Limits) { l.WrittenBytes = 1 << 20 },
	} {
		job := engines.Job{Limits: enginetest.Limits()}
		change(&job.Limits)
		if startsWarm(t, e, job) || e.CheckRestore() != nil {
			t.Errorf("%s: it was restored, or the checkpoint is gone", name)
		}
	}
}

func checkBadCheckpoints(t *testing.T, e *Engine) {
	folder := e.checkpointFolder(e.poolOrder().preloading(preloadAll))
	spare := filepath.Join(t.TempDir(), "spare")
	if err := os.CopyFS(spare, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}

	// runsc would not notice this.
	pages, err := os.OpenFile(filepath.Join(folder, "pages.img"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	_, err = pages.WriteAt([]byte("damage"), 50<<20)
	if err := errors.Join(err, pages.Close()); err != nil {
		t.Fatal(err)
	}
	if err := start(t, e.options).CheckRestore(); !errors.Is(err, ErrNoCheckpoint) {
		t.Errorf("with damaged pages: %v", err)
	}

	// The first engine has checked its sums already, so this reaches runsc, as one from another runsc would.
	err = errors.Join(os.Rename(spare, folder), os.WriteFile(filepath.Join(folder, "checkpoint.img"), nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if startsWarm(t, e, engines.Job{}) || !errors.Is(e.CheckRestore(), ErrNoCheckpoint) {
		t.Errorf("after runsc has refused it: %v", e.CheckRestore())
	}
}

func TestAnIdlePoolWarmsUpWithNoCheckpoint(t *testing.T) {
	t.Parallel()
	e := start(t, Options{Dir: t.TempDir(), Pool: 1, PoolLimits: enginetest.Limits()})
	memoryLimits := func() (limits []int64) {
		for _, id := range own(t, e) {
			seen, err := e.daemon.ContainerInspect(t.Context(), id)
			if err == nil {
				limits = append(limits, seen.HostConfig.Memory)
			}
		}
		return limits
	}
	isWarmLimit := func(limit int64) bool { return limit > e.options.PoolLimits.Memory && limit < measuringMemory }
	eventually(t, "a warm container began", func() bool { return slices.ContainsFunc(memoryLimits(), isWarmLimit) })
	eventually(t, "it was the only one", func() bool {
		limits := memoryLimits()
		return len(limits) == 1 && isWarmLimit(limits[0])
	})
	runWarm(t, e, engines.Job{Code: "held = b'x' * (190 << 20)"}, engines.Success)
	if _, err := os.Stat(e.checkpointsDir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("there is a folder of checkpoints: %v", err)
	}
}

func TestOnlyTheLatestCheckpointsAreKept(t *testing.T) {
	dir := t.TempDir()
	const beingMade = "mayfly-1-aaaaaaaaaaaa"
	for age, name := range []string{"e", "a", "d", "b", "c", beingMade} {
		folder := filepath.Join(dir, name)
		used := time.Now().Add(-time.Duration(age) * time.Hour)
		if err := errors.Join(os.Mkdir(folder, 0o700), os.Chtimes(folder, used, used)); err != nil {
			t.Fatal(err)
		}
	}
	(&checkpoint{folder: filepath.Join(dir, "c")}).markUsed()
	removeUnusedCheckpoints(dir)

	left, _ := filepath.Glob(filepath.Join(dir, "*"))
	names := strings.ReplaceAll(strings.Join(left, " "), dir+"/", "")
	if names != "a c d e "+beingMade {
		t.Errorf("these are left: %s", names)
	}
}

// CPython would map a chunk of frames for every call that crosses the end of the last.
func TestCallsMapNoMemory(t *testing.T) {
	const code = `
def mapped_pages(depth):
    return mapped_pages(depth - 1) if depth else int(open("/proc/self/statm").read().split()[0])
# One try may also map an arena for objects, which then stays.
min(abs(mapped_pages(0) - mapped_pages(2500)) for _ in range(3))`
	if o, _ := run(t, start(t, Options{}), engines.Job{Code: code}, engines.Success); o.Value.Text != "0" {
		t.Errorf("the difference is %s pages", o.Value.Text)
	}
}

// With its usual buffer, a font is read once or twice for each glyph.
func TestAFontIsReadInOnePiece(t *testing.T) {
	const code = `import io, os
from matplotlib import font_manager
path = font_manager.findfont("DejaVu Sans")
font = font_manager.get_font(path)
font.set_text("Sales by region")
(opened,) = [int(n) for n in os.listdir("/proc/self/fd") if os.path.realpath("/proc/self/fd/" + n) == path]
os.lseek(opened, 0, os.SEEK_CUR) == os.path.getsize(path), font.fname == path, io.open is open`
	o, _ := run(t, start(t, Options{}), engines.Job{Code: code}, engines.Success)
	if o.Value.Text != "(True, True, True)" {
		t.Error(o.Value.Text)
	}
}
