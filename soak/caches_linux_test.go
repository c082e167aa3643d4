//go:build soak

package soak

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// A damage changes a file's content as disks and crashes do.
type damage struct {
	name  string
	apply func(content []byte) []byte
}

var damages = []damage{
	{name: "a flipped bit", apply: flipMiddleBit},
	{name: "a lost end", apply: loseEnd},
	{name: "a hole", apply: makeHole},
	{name: "nothing left", apply: func([]byte) []byte { return nil }},
}

func flipMiddleBit(content []byte) []byte {
	return flipBit(content, len(content)/2)
}

func flipBit(content []byte, offset int) []byte {
	content[offset] ^= 4
	return content
}

func loseEnd(content []byte) []byte {
	return content[:len(content)*2/3]
}

func makeHole(content []byte) []byte {
	clear(content[len(content)/4 : len(content)/2])
	return content
}

// cachedFiles returns the path of each file in the deployment's caches.
func (d *deployment) cachedFiles() []string {
	var files []string
	folders, _ := filepath.Glob(filepath.Join(d.runtimeDir, "*-cache"))
	for _, folder := range folders {
		d.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files = append(files, path)
			}
			return err
		}))
	}
	return files
}

// damageFile changes a file in place, under whoever has it open or mapped, and returns its new content.
func (d *deployment) damageFile(path string, apply func([]byte) []byte) []byte {
	content, err := os.ReadFile(path)
	d.must(err)
	damaged := apply(content)
	d.must(os.Chmod(path, 0o644))
	d.must(os.WriteFile(path, damaged, 0o644))
	return damaged
}

// Each file is damaged alone, so that finding out about one does not mend another.
func TestADamagedCache(t *testing.T) {
	l := startLoad(newDeployment(t, testenv.NoDocker))
	stopClients := l.startClients()
	files := l.cachedFiles()
	if len(files) == 0 {
		t.Fatal("nothing is cached")
	}

	for round := range size(1, len(damages)) {
		for i, file := range files {
			l.sufferDamagedCache(file, damages[(round+i)%len(damages)])
		}
	}
	l.sufferDamagedArchive()

	l.awaitProgress()
	stopClients()
	l.finalCheck()
	t.Logf("the cache has %d files", len(files))
}

// sufferDamagedCache checks that the running server goes on, and that the next one makes the file again.
func (l *load) sufferDamagedCache(file string, how damage) {
	damaged := l.damageFile(file, how.apply)
	l.awaitProgress()

	restart := l.beginFault(restarting)
	l.stop()
	l.start()
	l.endFault(restart)
	l.awaitProgress()

	if now, err := os.ReadFile(file); err != nil || bytes.Equal(now, damaged) {
		l.t.Errorf("%s was not made again after %s: %v", filepath.Base(file), how.name, err)
	}
}

func restartingOrHostFault(k kind, err error) bool {
	return restarting(k, err) || says(err, "its log says why")
}

// sufferDamagedArchive checks that the server names the damage to its runtime, which it cannot mend by itself.
func (l *load) sufferDamagedArchive() {
	archive := cpython.Base.Path(l.runtimeDir)
	sound, err := os.ReadFile(archive)
	l.must(err)
	damagedArchive := l.beginFault(restartingOrHostFault)
	defer l.endFault(damagedArchive)

	// A file in the archive is not read until some code imports it.
	module := offsetInArchive(l.t, sound, "usr/lib/python3.*/tomllib/__pycache__/_parser.*")
	l.stop()
	l.damageFile(archive, func(content []byte) []byte { return flipBit(content, module+100) })
	l.start()
	err = l.do("good/a module that is not in the snapshot")
	if !restartingOrHostFault(wasmRuns, err) {
		l.t.Fatalf("with a damaged module: %v", err)
	}
	l.stop()
	if text := l.logged(); !strings.Contains(text, "archive is damaged") || !strings.Contains(text, "mayfly setup") {
		l.t.Error("the log does not say what is damaged")
	}

	// This would be built again, but with no PATH the server can only say what that takes.
	l.damageFile(archive, loseEnd)
	if err := l.tryStart(); !says(err, "building the runtime takes") {
		l.t.Fatalf("with a damaged archive: %v", err)
	}
	l.must(os.WriteFile(archive, sound, 0o644))
	l.start()
}

// offsetInArchive returns where the content of the first file that matches starts.
func offsetInArchive(t *testing.T, archive []byte, pattern string) int {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range reader.File {
		if matches, _ := path.Match(pattern, file.Name); !matches {
			continue
		}
		offset, err := file.DataOffset()
		if err != nil {
			t.Fatal(err)
		}
		return int(offset)
	}
	t.Fatalf("the archive has no %s", pattern)
	return 0
}
