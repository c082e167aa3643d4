package cpython_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// These are the IDs in the archives of the first release.
const (
	releasedBase = "50019e9d23b3b5a3"
	releasedData = "50019e9d23b3b5a3-75a6b7b1ea13e064"
)

// smallArchive returns the path of an archive that is laid out as pack.py does it.
func smallArchive(t *testing.T, name, recipeID, interpreter string) string {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	check(t, archive.SetComment("mayfly "+name+" "+recipeID))
	check(t, archive.AddFS(fstest.MapFS{
		"manifest.json": {Data: fmt.Appendf(nil, `{"format": 1, "recipe": %q, "python": "3.13.0"}`, recipeID)},
		"python.wasm":   {Data: []byte(interpreter)},
	}))
	check(t, archive.Close())
	return fileWith(t, content.Bytes())
}

func open(t *testing.T, kind *cpython.Kind, dir string) *cpython.Runtime {
	t.Helper()
	runtime, err := kind.Open(dir)
	check(t, err)
	t.Cleanup(func() { _ = runtime.Close() })
	return runtime
}

func interpreterIn(t *testing.T, kind *cpython.Kind, dir string) string {
	t.Helper()
	content, err := fs.ReadFile(open(t, kind, dir), "python.wasm")
	check(t, err)
	return string(content)
}

func TestAReleasedArchiveIsUsedUntilTheCurrentOneIsThere(t *testing.T) {
	for _, c := range []struct {
		kind       *cpython.Kind
		name       string
		released   string
		errMissing error
	}{
		{kind: cpython.Base, name: "runtime", released: releasedBase, errMissing: cpython.ErrNotSetUp},
		{kind: cpython.Data, name: "data", released: releasedData, errMissing: cpython.ErrNoData},
	} {
		dir := t.TempDir()
		if err := c.kind.Check(dir); !errors.Is(err, c.errMissing) || c.kind.Present(dir) || c.kind.Outdated(dir) {
			t.Errorf("%s: an empty folder gives %v", c.name, err)
		}

		released := smallArchive(t, c.name, c.released, "released")
		check(t, c.kind.Install(dir, released))
		if got := interpreterIn(t, c.kind, dir); got != "released" || !c.kind.Present(dir) || !c.kind.Outdated(dir) {
			t.Errorf("%s: with the released archive, got %q", c.name, got)
		}

		check(t, c.kind.Install(dir, smallArchive(t, c.name, c.kind.Recipe(), "current")))
		check(t, c.kind.Install(dir, released))
		if got := interpreterIn(t, c.kind, dir); got != "current" || c.kind.Outdated(dir) {
			t.Errorf("%s: with both archives, got %q", c.name, got)
		}
	}
}

func TestAnUnknownRecipeIsRefused(t *testing.T) {
	err := cpython.Base.Install(t.TempDir(), smallArchive(t, "runtime", "../elsewhere", ""))
	if err == nil || !strings.Contains(err.Error(), "for another version of mayfly") {
		t.Errorf("got %v", err)
	}
}

func TestTwoBuildsOfOneRecipeHaveTheSameIDOnlyIfTheyAreTheSame(t *testing.T) {
	idOf := func(interpreter string) string {
		dir := t.TempDir()
		check(t, cpython.Base.Install(dir, smallArchive(t, "runtime", cpython.Base.Recipe(), interpreter)))
		return open(t, cpython.Base, dir).ID
	}
	first := idOf("one")
	if again := idOf("one"); again != first {
		t.Errorf("the same content has the IDs %s and %s", first, again)
	}
	if other := idOf("other"); other == first {
		t.Errorf("another interpreter has the same ID, %s", other)
	}
}
