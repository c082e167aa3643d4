//go:build soak

package soak

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// damages change a file's content as disks and crashes do.
var damages = []struct {
	name string
	do   func([]byte) []byte
}{
	{"a flipped bit", func(b []byte) []byte { b[len(b)/2] ^= 4; return b }},
	{"a lost end", func(b []byte) []byte { return b[:len(b)*2/3] }},
	{"a hole", func(b []byte) []byte { clear(b[len(b)/4 : len(b)/2]); return b }},
	{"nothing left", func([]byte) []byte { return nil }},
}

// cached returns each file in the site's caches.
func (s *site) cached() (files []string) {
	folders, _ := filepath.Glob(filepath.Join(s.runtime, "*-cache"))
	for _, folder := range folders {
		s.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files = append(files, path)
			}
			return err
		}))
	}
	return files
}

// damage changes a file in place, under whoever has it open or mapped.
func (s *site) damage(path string, how func([]byte) []byte) (damaged []byte) {
	content, err := os.ReadFile(path)
	s.must(err)
	damaged = how(content)
	s.must(os.Chmod(path, 0o644))
	s.must(os.WriteFile(path, damaged, 0o644))
	return damaged
}

// Each file is damaged alone, so that finding out about one does not mend another.
func TestADamagedCache(t *testing.T) {
	s := newSite(t, testenv.NoDocker)
	l := newLoad(s.start())
	stop := l.keepUp()
	files := s.cached()
	if len(files) == 0 {
		t.Fatal("nothing is cached")
	}
	for round := range size(1, len(damages)) {
		for i, file := range files {
			how := damages[(round+i)%len(damages)]
			damaged := s.damage(file, how.do)
			l.thrives()
			l.during(restarting, func(func() int) { s.stop(); s.start() })
			l.thrives()
			if now, err := os.ReadFile(file); err != nil || bytes.Equal(now, damaged) {
				t.Errorf("%s was not made again after %s: %v", filepath.Base(file), how.name, err)
			}
		}
	}

	// A file in the archive is not read until some code imports it.
	archive := cpython.Base.Path(s.runtime)
	sound, err := os.ReadFile(archive)
	s.must(err)
	failing := func(k kind, err error) bool {
		return restarting(k, err) || strings.Contains(err.Error(), "its log says why")
	}
	l.during(failing, func(func() int) {
		s.stop()
		s.damage(archive, func(b []byte) []byte {
			b[offsetIn(t, b, "usr/lib/python3.*/tomllib/__pycache__/_parser.*")+100] ^= 4
			return b
		})
		s.start()
		if err := l.named("good/a module that is not in the snapshot").do(t.Context(), l); err == nil || !failing(inWasm, err) {
			t.Fatalf("with a damaged module: %v", err)
		}
		s.stop()
		if said := s.logged(); !strings.Contains(said, "archive is damaged") || !strings.Contains(said, "mayfly setup") {
			t.Error("the log does not say what is damaged")
		}

		// This would be built again, but with no PATH the server can only say what that takes.
		s.damage(archive, damages[1].do)
		if err := s.launch(); err == nil || !strings.Contains(err.Error(), "building the runtime takes") {
			t.Fatalf("with a damaged archive: %v", err)
		}
		s.must(os.WriteFile(archive, sound, 0o644))
		s.start()
	})
	l.thrives()
	stop()
	l.conclude()
	t.Logf("the cache has %d files", len(files))
}

// offsetIn returns where the content of the first file that matches starts in an archive.
func offsetIn(t *testing.T, archive []byte, pattern string) int64 {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	offset, err := files.File[slices.IndexFunc(files.File, func(f *zip.File) bool { ok, _ := path.Match(pattern, f.Name); return ok })].DataOffset()
	if err != nil {
		t.Fatal(err)
	}
	return offset
}

func restarting(k kind, err error) bool {
	return noReply(k, err) || strings.Contains(err.Error(), "the server is shutting down")
}
