package wheels_test

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

// writeWheel writes an archive of empty files, and returns its path.
func writeWheel(t *testing.T, dir, name string, files ...string) string {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, file := range files {
		if _, err := archive.Create(file); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFolderGivesTheModulesOfItsWheels(t *testing.T) {
	dir := t.TempDir()
	writeWheel(t, dir, "a.whl", "single.py", "space/a.py", "a-1.0.data/scripts/run.py")
	writeWheel(t, dir, "b.whl", "space/b.py")
	writeWheel(t, dir, "c.zip", "ignored.py")

	set, err := wheels.Load([]string{dir})
	if err != nil {
		t.Fatal(err)
	}
	modules := slices.Sorted(maps.Keys(set))
	if !slices.Equal(modules, []string{"single", "space"}) || len(set["space"]) != 2 {
		t.Errorf("the modules are %v, and %d wheels have space", modules, len(set["space"]))
	}
}

func TestAWheelThatCannotWorkIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	for want, path := range map[string]string{
		"native code":      writeWheel(t, dir, "native.whl", "a.py", "a/_speed.so"),
		"no Python module": writeWheel(t, dir, "empty.whl", "README"),
		"not a wheel":      "wheels.go",
		"no such file":     filepath.Join(dir, "absent.whl"),
	} {
		_, err := wheels.Load([]string{path})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAnEngineOffersTheModulesAndTellsItsGuest(t *testing.T) {
	inner := &scripted.Engine{Offer: engines.Info{Modules: []string{"json", "zlib"}}}
	engine := wheels.Set{"tabulate": nil}.AddTo(inner)
	if modules := engine.Info().Modules; !slices.Equal(modules, []string{"json", "tabulate", "zlib"}) {
		t.Errorf("it offers %v", modules)
	}

	if _, err := engine.Run(t.Context(), engines.Job{}); err != nil {
		t.Fatal(err)
	}
	if options := inner.Ran()[0].Options; options["wheels"] != "tabulate" {
		t.Errorf("the guest's options are %v", options)
	}
}
