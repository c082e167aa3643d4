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
	if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
		_ = cache.Close(context.Background()) // it holds nothing
	}
	if made, _ := os.ReadDir(dir); len(made) == 1 {
		return made[0].Name()
	}
	return ""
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

// loadCode gives the engine the code that an earlier start compiled, or reports that it did not.
func (e *Engine) loadCode(ctx context.Context, dir string) bool {
	if dir == "" {
		return false
	}
	skeleton, ok := seal.Read(filepath.Join(dir, skeletonFile))
	for _, path := range wazeroFiles(dir) { // whose own checksum leaves out where each function starts
		ok = ok && seal.Intact(filepath.Join(dir, path))
	}
	if ok && e.compileIn(ctx, dir, skeleton) == nil && e.probe(ctx) == nil {
		return true
	}
	_ = e.closeRuntime()
	return false
}

func (e *Engine) probe(ctx context.Context) error {
	memory, err := reserve(int(bootLimits.Memory))
	if err != nil {
		return err
	}
	defer memory.unmap()
	instance, err := e.runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, memory), e.module, anonymous)
	if err != nil {
		return err
	}
	_, err = instance.ExportedFunction(meter.Probe).Call(ctx)
	return errors.Join(err, instance.Close(ctx))
}

// compile gives the engine its code, and keeps it for loadCode if the cache allows.
func (e *Engine) compile(ctx context.Context, cache cacheDir, module []byte) error {
	if draft, err := cache.draft(); err == nil {
		defer os.RemoveAll(draft)
		skeleton := meter.Skeleton(module)
		err := e.compileIn(ctx, draft, skeleton)
		_ = e.closeRuntime()
		if decoy := wazeroFiles(draft); err == nil && len(decoy) == 1 && os.Remove(filepath.Join(draft, decoy[0])) == nil {
			if err := e.compileIn(ctx, draft, module); err != nil {
				_ = e.closeRuntime()
			} else {
				if refile(draft, decoy[0], skeleton) == nil {
					cache.keepCompiled(draft)
				}
				return nil
			}
		}
	}
	return e.compileIn(ctx, "", module)
}

// refile moves the one file that wazero has cached in the folder to the skeleton's name.
func refile(dir, name string, skeleton []byte) error {
	code := wazeroFiles(dir)
	if len(code) != 1 {
		return errors.New("wazero's cache is not laid out as expected")
	}
	path := filepath.Join(dir, name)
	return errors.Join(os.Rename(filepath.Join(dir, code[0]), path), seal.Add(path), seal.Write(filepath.Join(dir, skeletonFile), skeleton))
}

// compileIn starts the engine's runtime, with wazero's cache in the folder unless that is "".
func (e *Engine) compileIn(ctx context.Context, dir string, module []byte) (err error) {
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if dir != "" {
		if e.cache, err = wazero.NewCompilationCacheWithDir(dir); err != nil {
			return err
		}
		config = config.WithCompilationCache(e.cache)
	}
	e.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if err := instantiateImports(ctx, e.runtime); err != nil {
		return err
	}
	e.module, err = e.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), module)
	return err
}
