package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/kernels"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func expectError(t *testing.T, err, cause error, text string) {
	t.Helper()
	if !errors.Is(err, cause) || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("want %q with %q, got %v", cause, text, err)
	}
}

func notebooksIn(s store.Store) *notebook.Store {
	return notebook.NewStore(s, notebook.Limits{Bytes: 1 << 20, Files: 10, Count: 10, Steps: 2})
}

// writeNote is a step that replaces the one file of a notebook.
func writeNote(t *testing.T, s store.Store, content string) {
	file := notebook.File{Hash: digest.Text(content), Size: int64(len(content))}
	check(notebooksIn(s).EditFiles(t.Context(), "ana", "n", notebook.Edit{
		Change:   func(tree notebook.Tree) error { return tree.Put("note", file) },
		Contents: map[string]io.ReaderAt{file.Hash: strings.NewReader(content)},
	}))
}

func readNote(t *testing.T, s store.Store) string {
	file := must(notebooksIn(s).OpenFile(t.Context(), "ana", "n", "note"))
	defer file.Close()
	return string(must(io.ReadAll(file)))
}

// filledStore returns an open store that has one thing of each kind, with the mark in its upload and its notebook.
func filledStore(t *testing.T, mark string) (s *sqlite.Store, dir string) {
	ctx := t.Context()
	dir = filepath.Join(t.TempDir(), "a store?#%41 é")
	s = openStore(t, dir)
	check(s.Append(ctx, store.Record{ID: mark}))
	must(keys.Add(ctx, s, "secret-"+mark, keys.Key{User: "app"}))
	check(bans.Add(ctx, s, bans.Ban{User: "eve"}))
	intake := &uploads.Intake{Store: s, Retention: time.Hour, FileBytes: 100, QuotaBytes: 100, QuotaFiles: 1}
	must(intake.Add(ctx, "ana", "ana", "a.csv", -1, strings.NewReader(mark)))
	writeNote(t, s, mark)
	check(kernels.NewStore(s, notebooksIn(s), 1).Create(ctx, &kernels.Record{User: "ana"}))
	return s, dir
}

func openStore(t *testing.T, dir string) *sqlite.Store {
	s := must(sqlite.Open(t.Context(), dir, 0))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// savedStore returns the path of a backup of a filled store, and what the store held.
func savedStore(t *testing.T, mark string) (file string, content map[string]string) {
	s, dir := filledStore(t, mark)
	file = filepath.Join(t.TempDir(), "backup")
	must(Save(t.Context(), dir, file, false))
	return file, contentOf(t, s)
}

// contentOf returns all that a store holds.
func contentOf(t *testing.T, s store.Store) map[string]string {
	content := map[string]string{}
	for _, bucket := range store.Buckets {
		for _, document := range must(s.List(t.Context(), bucket, "")) {
			content[string(bucket)+" "+document.Key] = string(document.Value)
		}
	}
	for _, blob := range must(s.Blobs(t.Context(), "")) {
		content["blob "+blob.Name] = string(must(os.ReadFile(must(s.Blob(t.Context(), blob.Name)))))
	}
	for record, err := range s.Records(t.Context(), store.Filter{}) {
		content["records"] += fmt.Sprintf("%+v\n", must(record, err))
	}
	return content
}

func expectContent(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	s := must(sqlite.Open(t.Context(), dir, 0))
	defer s.Close()
	if got := contentOf(t, s); !maps.Equal(got, want) {
		t.Errorf("%s holds\n%q\nand not\n%q", dir, got, want)
	}
}

// filesIn returns the hash of every file beneath a folder, and the names of the folders.
func filesIn(dir string) map[string]string {
	files := map[string]string{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		files[path] = ""
		if err == nil && entry.Type().IsRegular() {
			files[path] = digest.Text(string(must(os.ReadFile(path))))
		}
		return err
	}))
	return files
}

func namesIn(dir string) string {
	var names []string
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}
