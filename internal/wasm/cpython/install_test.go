package cpython_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func TestInstall(t *testing.T) {
	archive, err := os.ReadFile(cpython.Base.Path(testenv.Runtime()))
	if err != nil {
		t.Fatal(err)
	}
	binary := slices.Concat([]byte("\x7fELF"), archive, []byte(strings.Repeat(" ", 30)+"mayfly runtime is also in the program's text"))
	var release bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&release, gzip.NoCompression)
	members := tar.NewWriter(zipper)
	if err := errors.Join(members.AddFS(fstest.MapFS{"README.md": {}, "mayfly": {Data: binary}}), members.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	damaged := bytes.Clone(archive)
	damaged[len(damaged)/2]++

	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"a runtime":  {archive, ""},
		"a binary":   {binary, ""},
		"a release":  {release.Bytes(), ""},
		"cut short":  {release.Bytes()[:release.Len()/2], "cannot be read to its end"},
		"damaged":    {damaged, "cannot be used"},
		"other file": {[]byte("a,b\n"), "no runtime in it"},
	} {
		source, dir := filepath.Join(t.TempDir(), "source"), t.TempDir()
		if err := os.WriteFile(source, c.content, 0o600); err != nil {
			t.Fatal(err)
		}
		err := cpython.Base.Install(dir, source)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || (cpython.Base.Check(dir) == nil) != (err == nil) {
			t.Errorf("%s: want %q, got %v", name, c.want, err)
		}
	}
}
