//go:build data

package mayfly_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestDataFramesAsTablesInAChild(t *testing.T) {
	runTableCases(t, mayfly.EngineWasm, testenv.NoDocker, "pandas/*.py", inChildren)
}

func TestDataAChildStartsFromAPreloadAsThisProcessDoes(t *testing.T) {
	const code = `import sys
preloaded = any(name.startswith("matplotlib") for name in sys.modules)
import matplotlib.pyplot as plt
plt.bar(["a", "b"], [1, 2])
preloaded`
	want := run(t, shared, mayfly.Request{Code: code}, mayfly.StatusSuccess)
	jailed := start(t, inChildren)
	for _, tenant := range []string{"a", "a", "b"} {
		got := run(t, jailed, mayfly.Request{Code: code, Tenant: tenant}, mayfly.StatusSuccess)
		if got.Value.Text != "True" || string(got.Displays[0].Data) != string(want.Displays[0].Data) {
			t.Errorf("it was preloaded: %s; or else the chart differs", got.Value.Text)
		}
	}
}

// This needs only the base runtime. It is here because compiling takes minutes under the race detector.
func TestDataChildrenStartAfterTheCacheIsEmptied(t *testing.T) {
	dir := t.TempDir()
	if err := testenv.OnlyBase(dir); err != nil {
		t.Fatal(err)
	}
	cache := filepath.Join(dir, "wasm-cache")
	if err := os.Remove(cache); err != nil { // It is only a link.
		t.Fatal(err)
	}
	sandbox := start(t, func(c *mayfly.Config) {
		inChildren(c)
		c.Runtime.Dir = dir
	})

	// A file in the folder's place also keeps the code from being cached there again.
	if err := os.RemoveAll(cache); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(cache, nil, fs.ModePerm); err != nil {
		t.Fatal(err)
	}
	for _, tenant := range []string{"has the spare", "needs a new child", "and another"} {
		run(t, sandbox, mayfly.Request{Code: "6 * 7", Tenant: tenant}, mayfly.StatusSuccess)
	}
}
