package wasm

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyCache returns a folder with the runtime and a sound cache in it.
func copyCache(t *testing.T) (dir string, cache cacheDir) {
	dir = t.TempDir()
	check(t, cpython.Base.Install(dir, cpython.Base.Path(runtimeDir)))
	archive, err := cpython.Base.Open(dir)
	check(t, err)
	defer archive.Close()
	cache = cacheIn(dir, cpython.Base, archive)
	sound := cacheIn(runtimeDir, cpython.Base, archive)
	check(t, os.CopyFS(cache.compiled(), os.DirFS(sound.compiled())))

	// Another version of mayfly may have pruned the shared engine's file by now.
	cache.save(shared.snapshot, shared.info)
	return dir, cache
}

func flipByte(t *testing.T, path string, at int) {
	content, err := os.ReadFile(path)
	check(t, err)
	content[at]++
	check(t, os.WriteFile(path, content, 0o644))
}

// lastOffset finds the last entry in the table at the start of wazero's file.
func lastOffset(t *testing.T, path string) int {
	content, err := os.ReadFile(path)
	check(t, err)
	const magic = len("WAZEVO")
	countAt := magic + 1 + int(content[magic]) // wazero's version comes between them
	functions := int(binary.LittleEndian.Uint32(content[countAt:]))
	return countAt + 4 + 8*(functions-1)
}

func codeLoads(t *testing.T, cache cacheDir) bool {
	e := new(Engine)
	defer func() { check(t, e.closeRuntime()) }()
	return e.loadCode(t.Context(), cache.compiled())
}

func snapshotLoads(t *testing.T, cache cacheDir) bool {
	loaded, _ := cache.load()
	if loaded == nil {
		return false
	}
	check(t, loaded.close())
	return true
}

func TestUnsoundCodeIsNeverLoaded(t *testing.T) {
	for name, damage := range map[string]func(code string){
		"where a function starts": func(code string) { flipByte(t, code, 1000) },
		"where the last starts":   func(code string) { flipByte(t, code, lastOffset(t, code)) },
		"the code":                func(code string) { flipByte(t, code, 1<<20) },
		"the skeleton":            func(code string) { flipByte(t, filepath.Join(code, "../..", skeletonFile), 1000) },
		"an empty file":           func(code string) { check(t, os.Truncate(code, 0)) },
		// wazero then compiles the skeleton, as it would on a new version or another processor.
		"a miss": func(code string) { check(t, os.Remove(code)) },
	} {
		_, cache := copyCache(t)
		if !codeLoads(t, cache) {
			t.Fatal("sound code did not load")
		}
		damage(filepath.Join(cache.compiled(), wazeroFiles(cache.compiled())[0]))
		if codeLoads(t, cache) {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

// The soak does the same to compiled code, which takes minutes to make under the race detector.
func TestADamagedSnapshotHeals(t *testing.T) {
	dir, cache := copyCache(t)
	flipByte(t, cache.snapshot(), 1<<20)
	if snapshotLoads(t, cache) {
		t.Fatal("a damaged snapshot was taken")
	}
	if got := value(t, start(t, dir), engines.Job{Code: "6 * 7"}); got != "42" {
		t.Error(got)
	}
	if !snapshotLoads(t, cache) {
		t.Error("the snapshot was not made again")
	}
}

// Otherwise two programs would each replace the other's code, and compile at every start.
func TestEachBuildOfWazeroHasAFolderOfItsOwn(t *testing.T) {
	_, cache := copyCache(t)
	build := filepath.Dir(wazeroFiles(cache.compiled())[0])
	if !strings.HasSuffix(cache.compiled(), build) {
		t.Errorf("the code of %s is in %s", build, cache.compiled())
	}
}
