package meter

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/compact"
)

// A compactingRuntime compacts what it compiles, as the engine does. So these tests try both packages.
type compactingRuntime struct {
	wazero.Runtime
	dir string
}

func newCompactingRuntime(t *testing.T) wazero.Runtime {
	if runtime.GOARCH != "amd64" {
		return wazero.NewRuntime(t.Context())
	}
	dir := t.TempDir()
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close(context.WithoutCancel(t.Context())) })
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache)
	return compactingRuntime{Runtime: wazero.NewRuntimeWithConfig(t.Context(), config), dir: dir}
}

func (r compactingRuntime) CompileModule(ctx context.Context, module []byte) (wazero.CompiledModule, error) {
	uncompacted, err := r.Runtime.CompileModule(ctx, module)
	if err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(r.dir, "*", "*"))
	if len(paths) == 0 {
		return uncompacted, nil // wazero still had the module from an earlier call, which did compact it.
	}

	defer os.Remove(paths[0])
	if err := errors.Join(uncompacted.Close(ctx), compact.RewriteFile(paths[0])); err != nil {
		return nil, err
	}
	return r.Runtime.CompileModule(ctx, module)
}

func (r compactingRuntime) Instantiate(ctx context.Context, module []byte) (api.Module, error) {
	compiled, err := r.CompileModule(ctx, module)
	if err != nil {
		return nil, err
	}
	return r.InstantiateModule(ctx, compiled, wazero.NewModuleConfig())
}
