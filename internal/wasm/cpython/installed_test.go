package cpython_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// installData gives the test's program a data runtime of its own, and returns the archive's path.
func installData(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, cpython.Data.Install(dir, smallArchive(t, "data", cpython.Data.Recipe(), "installed")))
	cpython.InstallIn(t, dir)
	return cpython.Data.Path(dir)
}

func TestAnInstalledRuntimeComesBeforeAnyInTheCache(t *testing.T) {
	for _, recipeID := range []string{releasedData, cpython.Data.Recipe()} {
		t.Run(recipeID, func(t *testing.T) {
			cache := t.TempDir()
			check(t, cpython.Data.Install(cache, smallArchive(t, "data", recipeID, "cached")))
			installData(t)
			if got := interpreterIn(t, cpython.Data, cache); got != "installed" || cpython.Data.Outdated(cache) {
				t.Errorf("the interpreter is %q, and outdated is %v", got, cpython.Data.Outdated(cache))
			}
		})
	}
}

func TestAnInstalledRuntimeIsNotBuilt(t *testing.T) {
	installData(t)
	t.Setenv("PATH", "") // a build would fail at once
	check(t, cpython.Data.Build(t.Context(), t.TempDir(), func(string) {}))
}

func TestADamagedInstalledRuntimeMustBeInstalledAgain(t *testing.T) {
	check(t, os.Truncate(installData(t), 100))
	t.Setenv("PATH", "")
	err := cpython.Data.Build(t.Context(), t.TempDir(), func(string) {})
	if err == nil || !strings.Contains(err.Error(), "install the wheel mayfly-sandbox-data") {
		t.Errorf("the error is %v", err)
	}
}

func TestARuntimeThatWasNotInstalled(t *testing.T) {
	installData(t)
	cache := filepath.Join(t.TempDir(), "cache")
	advice := cpython.Science.Advice(cache)
	if cpython.Science.Present(cache) || !strings.Contains(advice, "install the wheel mayfly-sandbox-science") {
		t.Errorf("the advice is %q", advice)
	}

	check(t, cpython.Science.Install(cache, smallArchive(t, "science", cpython.Science.Recipe(), "cached")))
	if got := interpreterIn(t, cpython.Science, cache); got != "cached" {
		t.Errorf("the interpreter is %q", got)
	}
}
