package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cpython"
	"github.com/mayfly-sandbox/mayfly/internal/inventory"
	"github.com/mayfly-sandbox/mayfly/internal/meter"
	"github.com/mayfly-sandbox/mayfly/wasi"
)

// bootLimits are for our own code, before any of a user's.
var bootLimits = engines.Limits{Time: time.Minute, Memory: 256 << 20, WrittenBytes: 1 << 20, WrittenFiles: 10, Value: 1 << 20}

// prepare gives the engine its compiled module, its snapshot and its info.
func (e *Engine) prepare(ctx context.Context, cache cacheDir) error {
	if p, ok := cache.load(); ok {
		rest := make(chan error) // which is done while wazero validates the module
		go func() {
			e.info, e.snapshot = p.Info, newSnapshot(p.Start, p.image)
			rest <- e.mount()
		}()
		return errors.Join(e.compile(ctx, cache, p.module), <-rest)
	} else if err := e.mount(); err != nil {
		return err
	}
	original, err := fs.ReadFile(e.archive, "python.wasm")
	if err != nil {
		return fmt.Errorf("%w: its archive is damaged: %w", cpython.ErrNotSetUp, err)
	}
	var p prepared
	var data []meter.Segment
	if p.module, data, err = meter.Rewrite(original); err != nil {
		return err
	}
	if err := e.compile(ctx, cache, p.module); err != nil {
		return err
	}
	if p.Start, p.image, err = e.boot(ctx, data); err != nil {
		return err
	}
	e.snapshot = newSnapshot(p.Start, p.image)
	if p.Info, err = inventory.Take(ctx, e); err != nil {
		return err
	}
	p.Info.Name, p.Info.MaxMemory = "wasm", maxMemory
	e.info = p.Info
	cache.save(p)
	return nil
}

func (e *Engine) mount() error {
	usr, err := fs.Sub(e.archive, "usr")
	if err == nil {
		e.image, err = wasi.NewImage(map[string]fs.FS{"usr": usr, "opt": assets.Runner()})
	}
	return err
}

// compile does without the cache rather than fail by it.
func (e *Engine) compile(ctx context.Context, cache cacheDir, module []byte) error {
	if dir := cache.compiled(); dir != "" {
		var err error
		if e.cache, err = wazero.NewCompilationCacheWithDir(dir); err == nil {
			if err = e.compileWithCache(ctx, module); err == nil || ctx.Err() != nil {
				return err
			}
		}
		_ = errors.Join(e.closeRuntime(), os.RemoveAll(dir)) // so that the next start can make a sound one
	}
	return e.compileWithCache(ctx, module)
}

func (e *Engine) compileWithCache(ctx context.Context, module []byte) (err error) {
	config := wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if e.cache != nil {
		config = config.WithCompilationCache(e.cache)
	}
	e.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if err := instantiateImports(ctx, e.runtime); err != nil {
		return err
	}
	e.module, err = e.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), module)
	return err
}

// boot starts the interpreter, and returns its memory from the end of the stack on.
// The only global that the module changes is its stack pointer, which is back at its
// first value after a call, so the memory is all that there is to keep.
func (e *Engine) boot(ctx context.Context, data []meter.Segment) (start int, image []byte, err error) {
	memory, err := reserve(int(bootLimits.Memory))
	if err != nil {
		return 0, nil, err
	}
	defer memory.unmap()
	var complaints strings.Builder
	g, err := e.instantiate(ctx, engines.Job{Limits: bootLimits, Stderr: &complaints}, memory)
	if err != nil {
		return 0, nil, err
	}
	defer g.module.Close(ctx)
	start = memory.size
	for _, segment := range data {
		start = min(start, int(segment.Offset)/pageSize*pageSize)
		copy(memory.reserved[segment.Offset:], segment.Data)
	}
	var failed uint64
	if _, err = g.call("_initialize"); err == nil {
		failed, err = g.call("mayfly_boot")
	}
	if err != nil || failed != 0 {
		return 0, nil, errors.Join(fmt.Errorf("python did not boot: %s", &complaints), err)
	}
	return start, bytes.Clone(memory.reserved[start:memory.size]), nil
}
