package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/inventory"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/meter"
	"github.com/mayfly-sandbox/mayfly/wasi"
)

// bootLimits are for our own code, before any of a user's.
var bootLimits = engines.Limits{
	Time:         time.Minute,
	Memory:       512 << 20,
	WrittenBytes: 1 << 20,
	WrittenFiles: 10,
	Value:        1 << 20,
}

// prepare gives the engine its files, its compiled module, its snapshot and its info. It makes only
// what the cache does not have.
func (e *Engine) prepare(ctx context.Context, cache cacheDir, report *cpython.FirstStart) error {
	// The snapshot and the files are loaded while the code is.
	mounted := make(chan error)
	go func() {
		e.snapshot, e.info = cache.load()
		mounted <- e.mount()
	}()
	hasCode := e.loadCode(ctx, cache.compiled())
	if err := <-mounted; err != nil {
		return err
	}
	hasSnapshot := e.snapshot != nil
	if hasCode && hasSnapshot {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !hasCode {
		report.Compiling()
	}

	module, data, err := e.meteredModule()
	if err != nil {
		return err
	}
	if !hasCode {
		if err := e.compile(ctx, cache, module); err != nil {
			return err
		}
	}
	if hasSnapshot {
		return nil
	}
	report.Booting()
	return e.makeSnapshot(ctx, cache, data)
}

// meteredModule returns the runtime's module as it is to be compiled, and the data that its memory starts with.
func (e *Engine) meteredModule() ([]byte, []meter.Segment, error) {
	original, err := fs.ReadFile(e.archive, "python.wasm")
	if err != nil {
		return nil, nil, fmt.Errorf("%w: its archive is damaged: %w", cpython.ErrNotSetUp, err)
	}
	return meter.Rewrite(original)
}

// regainCode is for the engine of a [Template], which does without its code for most of the time.
func (e *Engine) regainCode(ctx context.Context) error {
	if e.runtime != nil || e.loadCode(ctx, e.cacheDir.compiled()) {
		return nil
	}
	module, _, err := e.meteredModule()
	if err != nil {
		return err
	}
	return e.compile(ctx, e.cacheDir, module)
}

func (e *Engine) mount() error {
	usr, err := fs.Sub(e.archive, "usr")
	if err != nil {
		return err
	}
	e.image, err = wasi.NewImage(map[string]fs.FS{"usr": usr, "opt": assets.Runner()})
	return err
}

func (e *Engine) makeSnapshot(ctx context.Context, cache cacheDir, data []meter.Segment) error {
	start, image, err := e.boot(ctx, data)
	if err != nil {
		return err
	}
	e.snapshot = newSnapshot(start, image)

	e.info, err = inventory.Take(ctx, e)
	if err != nil {
		return err
	}
	e.info.Name = "wasm"
	e.info.MaxMemory = maxMemory
	cache.save(e.snapshot, e.info)
	return nil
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
	module, err := e.newInstance(ctx, memory)
	if err != nil {
		return 0, nil, err
	}
	defer module.Close(ctx)
	var stderr strings.Builder
	g, err := e.newGuest(ctx, engines.Job{Limits: bootLimits, Stderr: &stderr}, sandbox{module: module, memory: memory})
	if err != nil {
		return 0, nil, err
	}

	start = memory.size
	for _, segment := range data {
		start = min(start, wholePages(int(segment.Offset)))
		copy(memory.reserved[segment.Offset:], segment.Data)
	}

	var failed uint64
	_, err = g.call("_initialize")
	if err == nil {
		failed, err = g.call("mayfly_boot")
	}
	if err != nil || failed != 0 {
		return 0, nil, errors.Join(fmt.Errorf("python did not boot: %s", &stderr), err)
	}
	return start, bytes.Clone(memory.reserved[start:memory.size]), nil
}
