package cpython_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// replaceRecipe has a shell script run in place of runtime/build.sh, which
// takes minutes. In the script, $built is a sound archive. It returns a count of the runs so far.
func replaceRecipe(t *testing.T, script string) (runs func() int) {
	t.Helper()
	bin := t.TempDir()
	start := `#!/bin/sh -e
		echo >>"$0.runs"
		test -f "$1"
		grep -q '^cpython ' "$3"
		archive=$4
		test "$6" = ` + cpython.Base.Recipe() + `
		built='` + smallArchive(t, "runtime", cpython.Base.Recipe(), "built") + "'\n"
	check(t, os.WriteFile(filepath.Join(bin, "bash"), []byte(start+script), 0o755))
	check(t, os.WriteFile(filepath.Join(bin, "apt-get"), nil, 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return func() int {
		lines, _ := os.ReadFile(filepath.Join(bin, "bash.runs"))
		return len(lines)
	}
}

func ignoreProgress(string) {}

func TestOfSeveralBuildsAtOnceOneDoesTheWork(t *testing.T) {
	runs := replaceRecipe(t, `cp "$built" "$archive"`)
	dir := t.TempDir()
	var builds sync.WaitGroup
	for range 4 {
		builds.Go(func() {
			if err := cpython.Base.Build(t.Context(), dir, ignoreProgress); err != nil {
				t.Error(err)
			}
		})
	}
	builds.Wait()
	if got := interpreterIn(t, cpython.Base, dir); got != "built" || runs() != 1 {
		t.Errorf("got %q after %d runs", got, runs())
	}
}

func TestBuildReplacesAnOutdatedOrDamagedRuntime(t *testing.T) {
	runs := replaceRecipe(t, `cp "$built" "$archive"`)
	dir := t.TempDir()
	check(t, cpython.Base.Install(dir, smallArchive(t, "runtime", releasedBase, "released")))
	check(t, cpython.Base.Build(t.Context(), dir, ignoreProgress))
	check(t, os.WriteFile(cpython.Base.Path(dir), []byte("not an archive"), 0o600))
	check(t, cpython.Base.Build(t.Context(), dir, ignoreProgress))
	if got := interpreterIn(t, cpython.Base, dir); got != "built" || runs() != 2 {
		t.Errorf("got %q after %d runs", got, runs())
	}
}

func TestAFailedBuildLeavesTheReleasedRuntimeInUse(t *testing.T) {
	replaceRecipe(t, `echo "no mirror" >&2; exit 1`)
	dir := t.TempDir()
	check(t, cpython.Base.Install(dir, smallArchive(t, "runtime", releasedBase, "released")))
	err := cpython.Base.Build(t.Context(), dir, ignoreProgress)
	if err == nil || !strings.Contains(err.Error(), "building the runtime: no mirror") {
		t.Errorf("got %v", err)
	}
	if got := interpreterIn(t, cpython.Base, dir); got != "released" {
		t.Errorf("got %q", got)
	}
}

func TestAnAwkwardFolderIsBuiltForInAPrivateOne(t *testing.T) {
	replaceRecipe(t, `ls -ld "$2" | grep -q '^drwx------'; cp "$built" "$archive"`)
	dir := filepath.Join(t.TempDir(), "with a space")
	check(t, cpython.Base.Build(t.Context(), dir, ignoreProgress))
	if got := interpreterIn(t, cpython.Base, dir); got != "built" {
		t.Errorf("got %q", got)
	}
}
