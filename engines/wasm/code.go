package wasm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/mayfly-sandbox/mayfly/engines/internal/seal"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/compact"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/meter"
)

// wazero decodes, validates and hashes a module's code even when it has that code compiled
// in its cache, and that would be most of a start. So the compiled code is filed under the
// name of the module's skeleton, and later starts show wazero only the skeleton. Should
// wazero ever compile that instead, nothing can run, and loadCode notices.

const skeletonFile = "skeleton.wasm"

// wazeroBuild is the name under which this program's wazero files its code. Programs that
// share a cache can differ in it, as a test binary and a command do.
var wazeroBuild = sync.OnceValue(func() string {
	dir, err := os.MkdirTemp("", "mayfly-")
	if err != nil {
		return ""
	}
	defer os.RemoveAll(dir)
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return ""
	}
	_ = cache.Close(context.Background()) // It holds nothing.

	made, _ := os.ReadDir(dir)
	if len(made) != 1 {
		return ""
	}
	return made[0].Name()
})

// wazeroFiles lists what wazero has cached in the folder.
func wazeroFiles(dir string) []string {
	var paths []string
	versions, _ := os.ReadDir(dir)
	for _, version := range versions {
		files, _ := os.ReadDir(filepath.Join(dir, version.Name()))
		for _, file := range files {
			paths = append(paths, filepath.Join(version.Name(), file.Name()))
		}
	}
	return paths
}

// uncheckedBytes bounds what wazero's own checksum leaves out, at either end of its file. Most of that is where each
// function starts, which takes 8 bytes, and a function takes at least 4 in the skeleton.
func uncheckedBytes(skeleton []byte) int64 {
	const header = 1 << 10
	return header + 2*int64(len(skeleton))
}

// loadCode gives the engine the code that an earlier start compiled, or reports that it did not.
func (e *Engine) loadCode(ctx context.Context, dir string) bool {
	if dir == "" {
		return false
	}
	skeleton, ok := seal.Read(filepath.Join(dir, skeletonFile))
	if !ok {
		return false
	}
	for _, path := range wazeroFiles(dir) {
		if !seal.EndsIntact(filepath.Join(dir, path), uncheckedBytes(skeleton)) {
			return false
		}
	}

	err := e.compileIn(ctx, dir, skeleton)
	if err == nil {
		err = e.probe(ctx)
	}
	if err != nil {
		_ = e.closeRuntime()
	}
	return err == nil
}

// probe fails if the engine has the skeleton's code, and not the module's.
func (e *Engine) probe(ctx context.Context) error {
	memory, err := reserve(int(bootLimits.Memory))
	if err != nil {
		return err
	}
	defer memory.unmap()
	instance, err := e.newInstance(ctx, memory)
	if err != nil {
		return err
	}
	_, err = instance.ExportedFunction(meter.Probe).Call(ctx)
	return errors.Join(err, instance.Close(ctx))
}

var errCacheLayout = errors.New("wazero's cache is not laid out as expected")

// compile gives the engine its code, and keeps it for loadCode if the cache allows.
func (e *Engine) compile(ctx context.Context, cache cacheDir, module []byte) error {
	if err := e.compileAndKeep(ctx, cache, module); err == nil {
		return nil
	}
	_ = e.closeRuntime()
	return e.compileIn(ctx, "", module)
}

// compileAndKeep fails only if it leaves the engine with no code.
func (e *Engine) compileAndKeep(ctx context.Context, cache cacheDir, module []byte) error {
	draft, err := cache.draft()
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)

	skeleton := meter.Skeleton(module)
	skeletonName, err := e.cachedName(ctx, draft, skeleton)
	if err != nil {
		return err
	}
	if err := e.compileIn(ctx, draft, module); err != nil {
		return err
	}
	compacted := !cache.plainCode && compactCode(draft)
	if err := refile(draft, skeletonName, skeleton); err != nil {
		return nil // The engine has its code, and only the next start is slower.
	}
	if compacted {
		_ = e.closeRuntime()
		if !e.loadCode(ctx, draft) {
			return errCacheLayout
		}
	}
	cache.keepCompiled(draft)
	return nil
}

// compactCode makes the code that wazero has cached in the folder faster, or reports that it left it alone.
func compactCode(dir string) bool {
	files := wazeroFiles(dir)
	if runtime.GOARCH != "amd64" || len(files) != 1 {
		return false
	}
	return compact.RewriteFile(filepath.Join(dir, files[0])) == nil
}

// cachedName finds the name that wazero gives a module's code, by compiling it in an empty folder.
// It leaves no file there.
func (e *Engine) cachedName(ctx context.Context, dir string, module []byte) (string, error) {
	err := e.compileIn(ctx, dir, module)
	_ = e.closeRuntime()
	if err != nil {
		return "", err
	}
	files := wazeroFiles(dir)
	if len(files) != 1 {
		return "", errCacheLayout
	}
	return files[0], os.Remove(filepath.Join(dir, files[0]))
}

// refile moves the one file that wazero has cached in the folder to the skeleton's name.
func refile(dir, name string, skeleton []byte) error {
	files := wazeroFiles(dir)
	if len(files) != 1 {
		return errCacheLayout
	}
	path := filepath.Join(dir, name)
	if err := os.Rename(filepath.Join(dir, files[0]), path); err != nil {
		return err
	}
	if err := seal.AddToEnds(path, uncheckedBytes(skeleton)); err != nil {
		return err
	}
	return seal.Write(filepath.Join(dir, skeletonFile), skeleton)
}

// compileIn starts the engine's runtime, with wazero's cache in the folder unless that is "".
func (e *Engine) compileIn(ctx context.Context, dir string, module []byte) (err error) {
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if dir != "" {
		e.cache, err = wazero.NewCompilationCacheWithDir(dir)
		if err != nil {
			return err
		}
		config = config.WithCompilationCache(e.cache)
	}
	e.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if err := instantiateImports(ctx, e.runtime); err != nil {
		return err
	}
	ctx = experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	e.module, err = e.runtime.CompileModule(ctx, module)
	return err
}
