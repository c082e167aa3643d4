package mayfly_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func inChildren(c *mayfly.Config) { c.Wasm.Isolation = "process" }

// startKillable returns a sandbox with children, and a function that kills them and no others.
func startKillable(t *testing.T) (sandbox *mayfly.Sandbox, kill func()) {
	others := testenv.OwnJailed()
	return start(t, inChildren), func() {
		for _, id := range testenv.OwnJailed() {
			if !slices.Contains(others, id) {
				_ = syscall.Kill(id, syscall.SIGKILL)
			}
		}
	}
}

func TestOnlyAServerHasChildrenUnasked(t *testing.T) {
	for _, c := range []struct {
		setting       string
		serving, want bool
	}{
		{setting: "auto"},
		{setting: "auto", serving: true, want: true},
		{setting: "process", want: true},
		{setting: "none", serving: true},
	} {
		config := testConfig()
		config.Wasm.Isolation = c.setting
		before := len(testenv.OwnJailed())
		sandbox := startWith(t, config, mayfly.Options{Serving: c.serving})
		if has := len(testenv.OwnJailed()) > before; has != c.want || sandbox.Isolation().Children != c.want {
			t.Errorf("%+v: it has children: %v, and says %+v", c, has, sandbox.Isolation())
		}
		if err := sandbox.Close(); err != nil || len(testenv.OwnJailed()) > before {
			t.Errorf("%+v: closing it left %v: %v", c, testenv.OwnJailed(), err)
		}
	}
}

func TestTablesInAChild(t *testing.T) {
	runTableCases(t, mayfly.EngineWasm, testenv.NoDocker, "*.py", inChildren)
}

func TestAContainersTablesAreReadInAChild(t *testing.T) {
	docker := testenv.Docker(t)
	sandbox := start(t, func(c *mayfly.Config) {
		inChildren(c)
		c.GVisor.Host = docker
	})
	const code = `import io, mayfly
try:
    mayfly.read_csv("a.csv", delimiter="too long")
except ValueError as error:
    print(error)
mayfly.sql("select sum(n) as n from a")["n"], mayfly.read_csv(io.StringIO("m\n7"))["m"]`
	files := []mayfly.File{{Name: "a.csv", Data: []byte("n\n1\n2\n")}}
	request := mayfly.Request{Code: code, Files: files, Engine: mayfly.EngineGVisor}
	result := run(t, sandbox, request, mayfly.StatusSuccess)
	contains(t, result.Value.Text+result.Stdout, "([3], [7])", "delimiter")
	if cachedTables() == 0 {
		t.Error("no child has left columns in the cache")
	}
}

// cachedTables counts the files of columns that this process holds for its children.
func cachedTables() (count int) {
	paths, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.Contains(target, "mayfly-columns") {
			count++
		}
	}
	return count
}

func TestAChildDescribesAsThisProcessDoes(t *testing.T) {
	jailed := start(t, inChildren)
	plain := start(t, func(c *mayfly.Config) { c.Wasm.Isolation = "none" })
	paths, _ := filepath.Glob("internal/table/testdata/files/*")
	for _, path := range append(paths, "examples/export.csv", "examples/sales.csv") {
		request := mayfly.DescribeRequest{File: mayfly.File{Path: path}}
		want, wantErr := plain.Describe(t.Context(), request)
		for _, when := range []string{"at first", "from the cache"} {
			got, err := jailed.Describe(t.Context(), request)
			if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Errorf("%s, %s: got %v, %v; want %v, %v", path, when, got, err, want, wantErr)
			}
		}
	}
	if cachedTables() == 0 {
		t.Error("no child has left columns in the cache")
	}
}

func TestCachedColumnsOutlastTheirChildAndStayWithTheirUser(t *testing.T) {
	sandbox, kill := startKillable(t)
	files := []mayfly.File{{Name: "a.csv", Data: []byte("a,b\n1,x\n2,y\n")}}
	before := cachedTables()
	for _, step := range []struct {
		user, query, want string
		tables            int
	}{
		{user: "ana", query: "sum(a)", want: "[3]", tables: 1},
		{user: "ana", query: "max(b) || sum(a)", want: "['y3']", tables: 1},
		{user: "ana", query: "min(b)", want: "['x']", tables: 1},
		{user: "bo", query: "sum(a)", want: "[3]", tables: 2},
	} {
		code := fmt.Sprintf("import mayfly; mayfly.sql('select %s as n from a')['n']", step.query)
		result := runAfterAKill(t, sandbox, mayfly.Request{Code: code, Files: files, User: step.user})
		if result.Value.Text != step.want || cachedTables()-before != step.tables {
			t.Errorf("%+v: got %s, with %d tables", step, result.Value.Text, cachedTables()-before)
		}
		kill()
	}
}

// runAfterAKill allows for runs that are given to children whose death has not been noticed yet.
func runAfterAKill(t *testing.T, sandbox *mayfly.Sandbox, request mayfly.Request) *mayfly.Result {
	t.Helper()
	for range 2 {
		result, err := sandbox.Run(t.Context(), request)
		if err == nil && result.Status == mayfly.StatusSuccess {
			return result
		}
	}
	return run(t, sandbox, request, mayfly.StatusSuccess)
}

func TestANotebookKeepsItsStateWhenAChildDies(t *testing.T) {
	sandbox, kill := startKillable(t)
	step := mayfly.Request{Code: "x = 'kept'", Notebook: "n"}
	run(t, sandbox, step, mayfly.StatusSuccess)

	// The child dies after it has said what the variables are, and before it has sent the files.
	step.Tools = []mayfly.Tool{mayfly.NewTool("die", "", func(ctx context.Context, _ struct{}) (bool, error) {
		kill()
		<-ctx.Done()
		return true, nil
	})}
	step.Code = `
from mayfly import _host
x = "changed"
open("made.txt", "w").close()
print("so far")
def die_after_saving(kind, payload, transport=_host.transport, die=die):
    reply = transport(kind, payload)
    if payload[4:8] == b"save":
        die()
    return reply
_host.transport = die_after_saving`
	result := run(t, sandbox, step, mayfly.StatusFailed)
	contains(t, result.Error.Type+result.Error.Message+result.Stdout, "SandboxLost", "signal: killed", "so far", "call")

	next := mayfly.Request{Code: "import os; x, os.listdir()", Notebook: "n"}
	contains(t, runAfterAKill(t, sandbox, next).Value.Text, "('kept', [])")
}

func TestATableAndItsSandboxShareOneLimit(t *testing.T) {
	const (
		read     = "import mayfly; table = mayfly.read_csv('a.csv')\n"
		allocate = "kept = bytearray(50 << 20)\n"
	)
	files := []mayfly.File{{Name: "a.csv", Data: []byte("a,b,c,d\n" + strings.Repeat("1,2,3,4\n", 1_000_000))}}
	for _, sandbox := range []*mayfly.Sandbox{shared, start(t, inChildren)} {
		for code, want := range map[string]mayfly.Status{
			read:            mayfly.StatusSuccess,
			allocate:        mayfly.StatusSuccess,
			read + allocate: mayfly.StatusOutOfMemory,
			allocate + read: mayfly.StatusOutOfMemory,
		} {
			run(t, sandbox, mayfly.Request{Code: code, Files: files, Memory: 90 << 20}, want)
		}
	}
}
