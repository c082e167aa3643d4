package mayfly_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// In the cases of testdata/notebooks, a "# step:" comment starts the next step. The rest of its line may say what is
// expected: "timeout", "denied", "error TEXT", "revived NAMES", "stdout TEXT", "engine NAME" or "route TEXT". With
// "on NAME" it is sent to that engine. A "# left:" comment in a step lists all that the step must leave behind.
var leftComment = regexp.MustCompile(`(?m)^# left: ?(.*)`)

func TestNotebooksInWasm(t *testing.T) {
	runNotebookCases(t, "python.py", mayfly.EngineWasm, testenv.NoDocker)
}

func TestNotebooksOfDefinitions(t *testing.T) {
	runNotebookCases(t, "definitions.py", mayfly.EngineWasm, testenv.NoDocker)
}

func TestNotebooksOfValues(t *testing.T) {
	runNotebookCases(t, "values.py", mayfly.EngineWasm, testenv.NoDocker)
}

func TestNotebooksOfLibraries(t *testing.T) {
	runNotebookCases(t, "libraries.py", mayfly.EngineAuto, testenv.Docker(t))
}

func runNotebookCases(t *testing.T, file, engine, docker string) {
	runNotebookCasesIn(t, runtimeDir, file, engine, docker)
}

func runNotebookCasesIn(t *testing.T, dir, file, engine, docker string) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.Runtime.Dir = dir
		c.GVisor.Host = docker
		c.Limits.Timeout = 2 * time.Minute
		c.Notebooks.Count = 1000
	})
	cases.Run(t, os.DirFS("testdata/notebooks"), file, []string{"input"}, func(t *testing.T, c cases.Case) {
		t.Parallel()
		var files []mayfly.File
		for name, content := range c.Files() {
			files = append(files, mayfly.File{Name: name, Data: []byte(content)})
		}
		for i, text := range strings.Split("\n"+c.Code, "\n# step:") {
			t.Log("step", i+1)
			expectation, code, _ := strings.Cut(text, "\n")
			request := mayfly.Request{Code: code, Notebook: t.Name(), Engine: engine, Files: files}
			checkStep(t, sandbox, request, expectation)
			files = nil // only the first step is given them
		}
	})
}

func checkStep(t *testing.T, sandbox *mayfly.Sandbox, request mayfly.Request, expectation string) {
	t.Helper()
	what, detail, _ := strings.Cut(strings.TrimSpace(expectation), " ")
	status := mayfly.StatusSuccess
	switch what {
	case "timeout":
		status = mayfly.StatusTimeout
		request.Timeout = 300 * time.Millisecond
	case "denied":
		status = mayfly.StatusDenied
	case "error":
		status = mayfly.StatusFailed
	case "on":
		request.Engine = detail
	}
	result := run(t, sandbox, request, status)

	if want := leftComment.FindStringSubmatch(request.Code); want != nil && want[1] != leftNames(result) {
		t.Errorf("left behind: %+v", result.Notebook.LeftBehind)
	}
	switch what {
	case "error":
		contains(t, result.Error.Message, detail)
	case "revived":
		if got := strings.Join(result.Notebook.Revived, " "); got != detail {
			t.Errorf("it revived %q, want %q", got, detail)
		}
	case "stdout":
		if result.Stdout != detail {
			t.Errorf("it printed %q, want %q", result.Stdout, detail)
		}
	case "route":
		contains(t, result.Route.Reason, detail)
	case "engine":
		if result.Engine != detail {
			t.Errorf("the engine is %q, want %q", result.Engine, detail)
		}
	}
}

func leftNames(result *mayfly.Result) string {
	var names []string
	for _, left := range result.Notebook.LeftBehind {
		names = append(names, left.Name)
	}
	return strings.Join(names, " ")
}

// step runs code in the notebook "n", and it must succeed.
func step(t *testing.T, sandbox *mayfly.Sandbox, code string, files ...mayfly.File) *mayfly.Result {
	t.Helper()
	return run(t, sandbox, mayfly.Request{Code: code, Notebook: "n", Files: files}, mayfly.StatusSuccess)
}

func startIn(t *testing.T, dir string) *mayfly.Sandbox {
	t.Helper()
	return start(t, func(c *mayfly.Config) { c.Store.Dir = dir })
}

func notebookBlobs(t *testing.T, dir string) []string {
	names, err := filepath.Glob(dir + "/blobs/notebook-*")
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestANotebooksLife(t *testing.T) {
	ctx := t.Context()
	dir := t.TempDir()
	sandbox := start(t, func(c *mayfly.Config) {
		c.Store.Dir = dir
		c.Notebooks.Steps = 2
		c.Notebooks.Size = 1 << 20
		c.Notebooks.Count = 1
	})

	step(t, sandbox, "big = bytes(300_000); n = 1")
	first := notebookBlobs(t, dir)
	step(t, sandbox, "len(big)")
	if second := notebookBlobs(t, dir); len(first) != 1 || !slices.Equal(second, first) {
		t.Errorf("the blobs were %v, and are %v", first, second)
	}
	left := step(t, sandbox, "n = 3; del big; vast = bytes(2 << 20)").Notebook.LeftBehind
	if len(left) != 1 || !strings.Contains(left[0].Reason, "notebooks.size") {
		t.Errorf("%+v", left)
	}

	if err := sandbox.RollBackNotebook(ctx, "", "n", 3); err != nil {
		t.Fatal(err)
	}
	if result := step(t, sandbox, "assert (n, len(big)) == (1, 300_000); del big"); result.Notebook.Step != 3 {
		t.Errorf("%+v", result.Notebook)
	}
	step(t, sandbox, "n")
	step(t, sandbox, "n")
	if len(notebookBlobs(t, dir)) > 0 {
		t.Error("a blob outlived the last step that could be gone back to")
	}

	contains(t, fmt.Sprint(sandbox.RollBackNotebook(ctx, "", "n", 2)), "any of 4 to 5")
	_, err := sandbox.Run(ctx, mayfly.Request{Notebook: "second"})
	contains(t, fmt.Sprint(err), "notebooks.count", "set notebooks.evict")
	_, err = sandbox.InspectNotebook(ctx, "other", "n")
	contains(t, fmt.Sprint(err), "no such notebook")
	run(t, sandbox, mayfly.Request{Code: "n", Notebook: "n", User: "other"}, mayfly.StatusFailed)

	step(t, sandbox, "big = bytes(300_000)")
	expiring := start(t, func(c *mayfly.Config) {
		c.Store.Dir = dir
		c.Notebooks.Expiry = time.Nanosecond
	})
	run(t, expiring, mayfly.Request{Code: "n", Notebook: "n"}, mayfly.StatusFailed)
	if len(notebookBlobs(t, dir)) > 0 {
		t.Error("a blob outlived its notebook")
	}

	if err := sandbox.DeleteNotebook(ctx, "", "n"); err != nil {
		t.Error(err)
	}
	if err := sandbox.DeleteNotebook(ctx, "", "n"); !errors.Is(err, mayfly.ErrNoNotebook) {
		t.Error(err)
	}
}

func TestACarriedDefinitionKeepsItsLines(t *testing.T) {
	sandbox := start(t, func(*mayfly.Config) {})
	step(t, sandbox, "def f():\r\n    # a\fb\u2028c\r\n    return 1")
	result := step(t, sandbox, "import inspect\nprint(inspect.getsourcelines(f)[0])")
	contains(t, result.Stdout, `['def f():\n', '    # a\x0cb\u2028c\n', '    return 1\n']`)
}

func TestOnlyDataAndImports(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Notebooks.Definitions = false })
	if left := step(t, sandbox, "import math\nclass A: pass\na, n = A(), 4").Notebook.LeftBehind; len(left) != 2 {
		t.Errorf("%+v", left)
	}
	result := run(t, sandbox, mayfly.Request{Code: "math.sqrt(n), A", Notebook: "n"}, mayfly.StatusFailed)
	contains(t, result.Error.Message, "'A'", "notebooks.definitions")
}

func TestHeldCodeIsOffWithDefinitions(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Notebooks.Definitions = false })
	result := step(t, sandbox, "import random\nrandom.seed(1)\nrow = {'n': 1, 'f': lambda: 1}")
	if left := leftNames(result); left != "row['f']" {
		t.Errorf("it left %q behind", left)
	}
	step(t, sandbox, "assert row['n'] == 1 and random.random() == random.Random(1).random()")
}

func TestHeldCodeIsShownAndLastsAsLongAsItsHolder(t *testing.T) {
	sandbox := start(t, func(*mayfly.Config) {})
	step(t, sandbox, "steps = [lambda n: n + 41]")
	listing, err := sandbox.InspectNotebook(t.Context(), "", "n")
	if err != nil || len(listing.Contents) != 1 {
		t.Fatalf("%+v, %v", listing, err)
	}
	contains(t, listing.Contents[0].Code, "lambda n: n + 41")

	step(t, sandbox, "del steps")
	listing, err = sandbox.InspectNotebook(t.Context(), "", "n")
	if err != nil || listing.Bytes != 0 {
		t.Errorf("%+v, %v", listing, err)
	}
}

func TestUnseededNotebooksDiffer(t *testing.T) {
	sandbox := start(t, func(*mayfly.Config) {})
	drawn := map[string]bool{}
	for _, notebook := range []string{"a", "b", "a", "b"} {
		request := mayfly.Request{Code: "import random\nrandom.random()", Notebook: notebook}
		drawn[run(t, sandbox, request, mayfly.StatusSuccess).Value.Text] = true
	}
	if len(drawn) != 4 {
		t.Errorf("four steps drew %v", drawn)
	}
}

func TestAnInputThatIsSentAgain(t *testing.T) {
	sandbox := start(t, func(*mayfly.Config) {})
	file := func(content string) mayfly.File {
		return mayfly.File{Name: "a.csv", Data: []byte(content), KeepEdits: true}
	}
	expect := func(want string, files ...mayfly.File) {
		t.Helper()
		const code = "import os\nprint(open('a.csv').read() if os.path.exists('a.csv') else 'removed', end='')"
		if got := step(t, sandbox, code, files...).Stdout; got != want {
			t.Errorf("the file has %q, want %q", got, want)
		}
	}
	const appendCode = "open('a.csv', 'a').write('+')"
	other := mayfly.File{Name: "b.csv", KeepEdits: true}

	step(t, sandbox, appendCode, file("1"))
	step(t, sandbox, appendCode, other, file("1"))
	expect("1++", file("1"), other)

	if err := sandbox.RollBackNotebook(t.Context(), "", "n", 2); err != nil {
		t.Fatal(err)
	}
	expect("1+", file("1"))
	expect("2", file("2"))
	expect("1", file("1"))

	step(t, sandbox, "import os; os.remove('a.csv')", file("1"))
	expect("removed", file("1"))
	expect("1", mayfly.File{Name: "a.csv", Data: []byte("1")})
}

func TestNothingAboutANotebookShowsASecret(t *testing.T) {
	const hidden = "hunter2_hunter2"
	sandbox := start(t, func(c *mayfly.Config) { c.Policy.Secrets = []string{hidden} })
	// The last two names are so long that they are cut within the secret.
	first := step(t, sandbox, strings.ReplaceAll(`
def f_SECRET(): return "SECRET"
class C_SECRET: pass
v_SECRET, g_SECRET = C_SECRET(), (n for n in [])
open("SECRET.txt", "w").close()
open("SECRET.pyc", "w").close()
globals()["x" * 290 + "SECRET"] = 1
long = type("x" * 278 + "SECRET", (), {})()`, "SECRET", hidden))
	second := step(t, sandbox, strings.ReplaceAll("f_SECRET, v_SECRET\nNone", "SECRET", hidden))
	listing, err := sandbox.InspectNotebook(t.Context(), "", "n")
	if err != nil || len(second.Notebook.Revived) != 2 {
		t.Fatalf("%+v, %v", second.Notebook, err)
	}

	for _, shown := range []any{first, second, listing} {
		text, err := json.Marshal(shown)
		if err != nil || strings.Contains(string(text), "hunter") {
			t.Errorf("%s, %v", text, err)
		}
	}
}

func TestAForgedReportCostsTheHostLittle(t *testing.T) {
	const code = `
from mayfly import _host
try:
    _host.ask("save", b'{"groups":[' + b"{}," * (20 << 20) + b"{}]}")
except _host.HostError as error:
    print(error.reason)`
	sandbox := start(t, func(*mayfly.Config) {})

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := step(t, sandbox, code)
	runtime.ReadMemStats(&after)

	contains(t, result.Stdout, "too many variables")
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 256 {
		t.Errorf("the host allocated %d MiB for a report of 60 MiB", allocated)
	}
}

func TestAStepThatCannotBeKeptSaysSo(t *testing.T) {
	sandbox := start(t, func(*mayfly.Config) {})
	step(t, sandbox, "n = 1")
	result := step(t, sandbox, "n = 2\nglobals().update((f'v{i}', i) for i in range(31_000))")
	if result.Notebook.Step != 0 {
		t.Errorf("%+v", result.Notebook)
	}
	contains(t, result.Stderr, "did not keep this step", "too many variables")
	step(t, sandbox, "assert n == 1")
}

// The time for each definition should not grow with their number.
func BenchmarkSavingDefinitions(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var code strings.Builder
			for i := range count {
				fmt.Fprintf(&code, "def f%d(x):\n    return x + %[1]d\n", i)
			}
			for b.Loop() {
				result, err := shared.Run(b.Context(), mayfly.Request{Code: code.String(), Notebook: b.Name()})
				if err != nil || result.Notebook.Step == 0 {
					b.Fatalf("%+v, %v", result, err)
				}
			}
		})
	}
}

func TestStepsTakeTurnsAcrossProcesses(t *testing.T) {
	dir := t.TempDir()
	sandboxes := []*mayfly.Sandbox{startIn(t, dir), startIn(t, dir)}
	step(t, sandboxes[0], "n = 0")
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			if _, err := sandboxes[i%2].Run(t.Context(), mayfly.Request{Code: "n += 1", Notebook: "n"}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	step(t, sandboxes[1], "assert n == 20")
}

func TestACrashLeavesTheNotebookAsItWas(t *testing.T) {
	const crashed = 3
	if dir := os.Getenv("VICTIM_DIR"); dir != "" {
		_, _ = startIn(t, dir).Run(t.Context(), mayfly.Request{
			Code:     "n = 2; print()\nwhile True: pass",
			Notebook: "n",
			Stream:   func(mayfly.Event) { os.Exit(crashed) },
		})
	}

	dir := t.TempDir()
	sandbox := startIn(t, dir)
	step(t, sandbox, "n = 1")
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "VICTIM_DIR="+dir)
	output, _ := victim.CombinedOutput()
	if victim.ProcessState.ExitCode() != crashed {
		t.Fatalf("%s", output)
	}
	step(t, sandbox, "assert n == 1")
}
