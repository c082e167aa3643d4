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
var bootLimits = engines.Limits{Time: time.Minute, Memory: 256 << 20, WrittenBytes: 1 << 20, WrittenFiles: 10, Value: 1 << 20}

// prepare gives the engine its compiled module, its snapshot and its info.
func (e *Engine) prepare(ctx context.Context, cache cacheDir) error {
	rest := make(chan error)
	go func() {
		if b, ok := cache.load(); ok {
			e.info, e.snapshot = b.Info, newSnapshot(b.Start, b.image)
		}
		rest <- e.mount()
	}()
	compiled := e.loadCode(ctx, cache.compiled())
	if err := <-rest; err != nil || compiled && e.snapshot != nil {
		return err
	} else if err := ctx.Err(); err != nil {
		return err
	}

	original, err := fs.ReadFile(e.archive, "python.wasm")
	if err != nil {
		return fmt.Errorf("%w: its archive is damaged: %w", cpython.ErrNotSetUp, err)
	}
	module, data, err := meter.Rewrite(original)
	if err == nil && !compiled {
		err = e.compile(ctx, cache, module)
	}
	if err != nil || e.snapshot != nil {
		return err
	}
	var b booted
	if b.Start, b.image, err = e.boot(ctx, data); err != nil {
		return err
	}
	e.snapshot = newSnapshot(b.Start, b.image)
	if b.Info, err = inventory.Take(ctx, e); err != nil {
		return err
	}
	b.Info.Name, b.Info.MaxMemory = "wasm", maxMemory
	e.info = b.Info
	cache.save(b)
	return nil
}

func (e *Engine) mount() error {
	usr, err := fs.Sub(e.archive, "usr")
	if err == nil {
		e.image, err = wasi.NewImage(map[string]fs.FS{"usr": usr, "opt": assets.Runner()})
	}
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
