// Package wasm runs Python in this process: CPython, compiled to WebAssembly, on
// wazero.
//
// The interpreter boots once. Each job gets a new module instance whose memory is a
// copy-on-write view of that snapshot, and which can reach nothing but package wasi
// and the job's own frames.
package wasm

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/wasi"
)

// maxMemory keeps every address and size positive as a 32-bit integer.
const maxMemory = 2<<30 - pageSize

// Options configure an [Engine].
type Options struct {
	// Dir holds the runtime that mayfly.Setup built, and what the engine caches.
	// Empty means the user's cache folder.
	Dir string

	// Runtime names the build of Python to run. "base" is CPython and its standard
	// library. "data" has pandas, charts and reports too, and "science" adds statistics and models.
	// Each is bigger and slower to start than the one before, and mayfly.Setup builds it only
	// if asked to. Empty means "base", or "data" if Data is set.
	Runtime string

	// Data selects the data runtime when Runtime is empty.
	Data bool

	// PlainCode runs the machine code just as wazero compiled it. Otherwise the engine
	// compacts that code on x86-64, which makes it faster.
	PlainCode bool

	// Progress, if set, is told how the start goes when it has to compile the runtime.
	Progress *log.Logger
}

// runtimeName applies the defaults to Runtime.
func (o Options) runtimeName() string {
	switch {
	case o.Runtime != "":
		return o.Runtime
	case o.Data:
		return "data"
	default:
		return "base"
	}
}

// findRuntime returns the runtime that has the name.
func findRuntime(name string) (*cpython.Kind, error) {
	for _, kind := range cpython.Kinds() {
		if kind.Name() == name {
			return kind, nil
		}
	}
	return nil, fmt.Errorf("there is no runtime named %q: choose base, data or science", name)
}

// An Engine is an [engines.Engine].
type Engine struct {
	info     engines.Info
	archive  *cpython.Runtime
	image    *wasi.Image
	runtime  wazero.Runtime
	cache    wazero.CompilationCache // nil if there is nowhere to keep one
	module   wazero.CompiledModule
	snapshot *snapshot
	cacheDir cacheDir

	preloading sync.Mutex
	preloads   map[string]*snapshot // by the name of their set of libraries

	life       *lifetime.Lifetime
	background sync.WaitGroup // wiping and unmapping memories
}

// New starts an engine. The first time for a runtime that takes seconds, to compile
// and boot it; the results are cached if the folder can be written.
func New(ctx context.Context, options Options) (*Engine, error) {
	kind, err := findRuntime(options.runtimeName())
	if err != nil {
		return nil, err
	}
	dir, err := cpython.Dir(options.Dir)
	if err != nil && !kind.Embedded() {
		return nil, err
	}
	archive, err := kind.Open(dir)
	if err != nil {
		return nil, err
	}
	e := &Engine{archive: archive, life: lifetime.New(), preloads: map[string]*snapshot{}}
	e.cacheDir = cacheIn(dir, kind, archive)
	e.cacheDir.plainCode = options.PlainCode
	report := &cpython.FirstStart{Kind: kind, Logger: options.Progress}
	defer report.End()
	if err := e.prepare(ctx, e.cacheDir, report); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the wasm engine: %w", err), e.Close())
	}
	return e, nil
}

// Info implements [engines.Engine].
func (e *Engine) Info() engines.Info {
	info := e.info
	info.Modules = slices.Clone(info.Modules)
	info.Packages = slices.Clone(info.Packages)
	info.Isolation = "a new instance on a copy-on-write snapshot"
	if e.snapshot.file == nil {
		info.Isolation = "a new instance on a copy of a snapshot"
	}
	return info
}

// Run implements [engines.Engine].
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return e.runFrom(ctx, e.snapshot, job)
}

func (e *Engine) runFrom(ctx context.Context, start *snapshot, job engines.Job) (engines.Outcome, error) {
	ctx, cancel := job.WithTimeLimit(ctx)
	defer cancel()
	return e.life.Run(ctx, job, func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		return e.run(ctx, start, job)
	})
}

// Close implements [engines.Engine].
func (e *Engine) Close() error { return e.life.Close(e.release) }

func (e *Engine) release() error {
	e.background.Wait()
	if e.archive == nil {
		return nil
	}
	err := errors.Join(e.archive.Close(), e.closeRuntime())
	if e.snapshot != nil {
		err = errors.Join(err, e.snapshot.close())
	}
	for _, start := range e.preloads {
		err = errors.Join(err, start.close())
	}
	e.archive = nil
	return err
}

func (e *Engine) closeRuntime() (err error) {
	if e.runtime != nil {
		err = e.runtime.Close(context.Background())
	}
	if e.cache != nil {
		err = errors.Join(err, e.cache.Close(context.Background()))
	}
	e.runtime = nil
	e.cache = nil
	return err
}
