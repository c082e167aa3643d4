package cpython_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fileWith returns the path of a new file that has the content.
func fileWith(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "source")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

// releaseWith returns a .tar.gz file as "make dist" makes them.
func releaseWith(t *testing.T, binary []byte) []byte {
	t.Helper()
	var release bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&release, gzip.NoCompression)
	check(t, err)
	members := tar.NewWriter(zipper)
	check(t, members.AddFS(fstest.MapFS{"README.md": {}, "mayfly": {Data: binary}}))
	check(t, members.Close())
	check(t, zipper.Close())
	return release.Bytes()
}

func TestInstall(t *testing.T) {
	archive, err := os.ReadFile(cpython.Base.Path(testenv.Runtime()))
	check(t, err)
	programText := strings.Repeat(" ", 30) + "mayfly runtime is also in the program's text"
	binary := slices.Concat([]byte("\x7fELF"), archive, []byte(programText))
	release := releaseWith(t, binary)
	damaged := bytes.Clone(archive)
	damaged[len(damaged)/2]++

	for name, c := range map[string]struct {
		content   []byte
		wantError string
	}{
		"a runtime":  {content: archive},
		"a binary":   {content: binary},
		"a release":  {content: release},
		"cut short":  {content: release[:len(release)/2], wantError: "cannot be read to its end"},
		"damaged":    {content: damaged, wantError: "cannot be used"},
		"other file": {content: []byte("a,b\n"), wantError: "no runtime in it"},
	} {
		dir := t.TempDir()
		err := cpython.Base.Install(dir, fileWith(t, c.content))
		if (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
			t.Errorf("%s: want %q, got %v", name, c.wantError, err)
		}
		if installed := cpython.Base.Check(dir) == nil; installed != (err == nil) {
			t.Errorf("%s: installed is %v after %v", name, installed, err)
		}
	}
}
