package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func folderWith(t *testing.T, files fstest.MapFS) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAFaultIsPrintedWithItsPlace(t *testing.T) {
	dir := folderWith(t, fstest.MapFS{
		"good.go":       {Data: []byte("package p\n")},
		"notes.txt":     {Data: []byte("This is not Go.\n")},
		"nested/bad.go": {Data: []byte("package p\nfunc _() {\nif f(); a {}\n}\n")},
	})
	var out strings.Builder
	count, err := checkFolder(dir, &out)

	want := filepath.Join(dir, "nested", "bad.go") + ":3:4: " + busyHeader + "\n"
	if err != nil || count != 1 || out.String() != want {
		t.Errorf("got %d, %q and %v; want %q", count, &out, err, want)
	}
}

func TestWhatCannotBeCheckedIsAnError(t *testing.T) {
	broken := folderWith(t, fstest.MapFS{"broken.go": {Data: []byte("package p\nfunc {\n")}})
	for _, dir := range []string{broken, filepath.Join(broken, "absent")} {
		if _, err := checkFolder(dir, io.Discard); err == nil {
			t.Errorf("%s passed", dir)
		}
	}
}
