package mayfly_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// baseRuntimeAlone returns a folder for runtimes that has only the base runtime, already compiled.
func baseRuntimeAlone(t *testing.T) string {
	t.Helper()
	shared := testenv.Runtime()
	dir := t.TempDir()
	for _, name := range []string{filepath.Base(cpython.Base.Path(shared)), "wasm-cache"} {
		if err := os.Symlink(filepath.Join(shared, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

var setUpAdvice = regexp.MustCompile(`run "mayfly setup --data", which takes about \d+ minutes`)

func TestCodeThatNeedsAPartIsToldHowToBuildIt(t *testing.T) {
	dir := baseRuntimeAlone(t)
	sandbox := start(t, func(c *mayfly.Config) { c.Runtime.Dir = dir })
	result := run(t, sandbox, mayfly.Request{Code: "import pandas"}, mayfly.StatusUnavailable)
	if !setUpAdvice.MatchString(result.Error.Message) {
		t.Error(result.Error.Message)
	}

	// The released data runtime has no matplotlib. This stand-in for it would fail if it were loaded.
	released := filepath.Join(dir, "data-50019e9d23b3b5a3-75a6b7b1ea13e064.zip")
	if err := os.WriteFile(released, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	modules := sandbox.Engines(t.Context())[0].Packages
	if !slices.Contains(modules, "pandas") || slices.Contains(modules, "matplotlib") {
		t.Errorf("with the released data runtime, wasm is said to have %q", modules)
	}
	result = run(t, sandbox, mayfly.Request{Code: "import matplotlib"}, mayfly.StatusUnavailable)
	if !setUpAdvice.MatchString(result.Error.Message) {
		t.Error(result.Error.Message)
	}
}
