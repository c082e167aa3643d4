package mayfly_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var leftNote = regexp.MustCompile(`(?m)^# left: (.*)`)

// In these cases a "step" comment starts the next step, and says what is expected of it.
func notebookCases(t *testing.T, file, engine, host string) {
	sandbox := start(t, func(c *mayfly.Config) { c.GVisor.Host, c.Limits.Timeout = host, 2*time.Minute })
	cases.Run(t, os.DirFS("testdata/notebooks"), file, []string{"input"}, func(t *testing.T, c cases.Case) {
		t.Parallel()
		for i, text := range strings.Split("\n"+c.Code, "\n# step:") {
			expectation, code, _ := strings.Cut(text, "\n")
			what, detail, _ := strings.Cut(strings.TrimSpace(expectation), " ")
			request, status := mayfly.Request{Code: code, Notebook: t.Name(), Engine: engine}, mayfly.StatusSuccess
			for name, content := range c.Files() {
				if i == 0 {
					request.Files = append(request.Files, mayfly.File{Name: name, Data: []byte(content)})
				}
			}
			switch what {
			case "timeout":
				status, request.Timeout = mayfly.StatusTimeout, 300*time.Millisecond
			case "denied":
				status = mayfly.StatusDenied
			case "error":
				status = mayfly.StatusFailed
			}
			t.Log("step", i+1)
			result := run(t, sandbox, request, status)
			var left []string
			for _, l := range result.Notebook.LeftBehind {
				left = append(left, l.Name)
			}
			if want := leftNote.FindStringSubmatch(code); want != nil && want[1] != strings.Join(left, " ") {
				t.Errorf("left behind: %+v", result.Notebook.LeftBehind)
			}
			if got, checked := map[string]string{"revived": strings.Join(result.Notebook.Revived, " "), "engine": result.Engine}[what]; checked && got != detail {
				t.Errorf("%s is %q, want %q", what, got, detail)
			} else if what == "error" {
				contains(t, result.Error.Message, detail)
			}
		}
	})
}

func TestNotebooksInWasm(t *testing.T)      { notebookCases(t, "python.py", "wasm", testenv.NoDocker) }
func TestNotebooksOfLibraries(t *testing.T) { notebookCases(t, "libraries.py", "", testenv.Docker(t)) }

func step(t *testing.T, sandbox *mayfly.Sandbox, code string) *mayfly.Result {
	t.Helper()
	return run(t, sandbox, mayfly.Request{Code: code, Notebook: "n"}, mayfly.StatusSuccess)
}

func blobs(t *testing.T, dir string) []string {
	names, err := filepath.Glob(dir + "/blobs/notebook-*")
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestANotebooksLife(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	sandbox := start(t, func(c *mayfly.Config) {
		c.Store.Dir, c.Notebooks.Steps, c.Notebooks.Size, c.Notebooks.Count = dir, 2, 1<<20, 1
	})
	step(t, sandbox, "big = bytes(300_000); n = 1")
	first := blobs(t, dir)
	if step(t, sandbox, "len(big)"); len(first) != 1 || !slices.Equal(blobs(t, dir), first) {
		t.Errorf("the blobs were %v, and are %v", first, blobs(t, dir))
	}
	if left := step(t, sandbox, "n = 3; del big; vast = bytes(2 << 20)").Notebook.LeftBehind; len(left) != 1 || !strings.Contains(left[0].Reason, "notebooks.size") {
		t.Errorf("%+v", left)
	}
	if err := sandbox.RollBackNotebook(ctx, "", "n", 3); err != nil {
		t.Fatal(err)
	}
	if result := step(t, sandbox, "assert (n, len(big)) == (1, 300_000); del big"); result.Notebook.Step != 3 {
		t.Errorf("%+v", result.Notebook)
	}
	step(t, sandbox, "n")
	if step(t, sandbox, "n"); len(blobs(t, dir)) > 0 {
		t.Error("a blob outlived the last step that could be gone back to")
	}
	_, tooMany := sandbox.Run(ctx, mayfly.Request{Notebook: "second"})
	_, foreign := sandbox.InspectNotebook(ctx, "other", "n")
	contains(t, fmt.Sprint(sandbox.RollBackNotebook(ctx, "", "n", 2), tooMany, foreign), "any of 4 to 5", "notebooks.count", "no such notebook")
	run(t, sandbox, mayfly.Request{Code: "n", Notebook: "n", User: "other"}, mayfly.StatusFailed)

	step(t, sandbox, "big = bytes(300_000)")
	expiring := start(t, func(c *mayfly.Config) { c.Store.Dir, c.Notebooks.Expiry = dir, time.Nanosecond })
	if run(t, expiring, mayfly.Request{Code: "n", Notebook: "n"}, mayfly.StatusFailed); len(blobs(t, dir)) > 0 {
		t.Error("a blob outlived its notebook")
	}
	if err := errors.Join(sandbox.DeleteNotebook(ctx, "", "n"), sandbox.DeleteNotebook(ctx, "", "n")); !errors.Is(err, mayfly.ErrNoNotebook) {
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
	contains(t, run(t, sandbox, mayfly.Request{Code: "math.sqrt(n), A", Notebook: "n"}, mayfly.StatusFailed).Error.Message, "'A'", "notebooks.definitions")
}

func TestStepsTakeTurnsAcrossProcesses(t *testing.T) {
	dir := t.TempDir()
	var all sync.WaitGroup
	sandboxes := []*mayfly.Sandbox{start(t, func(c *mayfly.Config) { c.Store.Dir = dir }), start(t, func(c *mayfly.Config) { c.Store.Dir = dir })}
	step(t, sandboxes[0], "n = 0")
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
	if dir := os.Getenv("VICTIM_DIR"); dir != "" {
		_, _ = start(t, func(c *mayfly.Config) { c.Store.Dir = dir }).Run(t.Context(), mayfly.Request{
			Code: "n = 2; print()\nwhile True: pass", Notebook: "n", Stream: func(mayfly.Event) { os.Exit(3) },
		})
	}
	dir := t.TempDir()
	sandbox := start(t, func(c *mayfly.Config) { c.Store.Dir = dir })
	step(t, sandbox, "n = 1")
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "VICTIM_DIR="+dir)
	if out, _ := victim.CombinedOutput(); victim.ProcessState.ExitCode() != 3 {
		t.Fatalf("%s", out)
	}
	step(t, sandbox, "assert n == 1")
}
