package mayfly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/isolation"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// The values of wasm.isolation.
const (
	isolationAuto    = "auto"
	isolationProcess = "process"
	isolationNone    = "none"
)

func (c WasmConfig) validate() error {
	if !slices.Contains([]string{"", isolationAuto, isolationProcess, isolationNone}, c.Isolation) {
		return fmt.Errorf(`wasm.isolation: %q is not "auto", "process" or "none"`, c.Isolation)
	}
	return nil
}

// Isolation says where a sandbox runs wasm, and reads files into tables.
type Isolation struct {
	// Children is true if that is in child processes, and false if it is in this one.
	Children bool
	// Missing is what wasm.isolation = "auto" wanted and had to do without, each with its remedy.
	Missing []string
}

// Isolation says where wasm runs.
func (s *Sandbox) Isolation() Isolation {
	return Isolation{Children: s.wasm.pool != nil, Missing: slices.Clone(s.wasm.missing)}
}

// A wasmEngine is one runtime, in this process or in its children.
type wasmEngine interface {
	engines.Engine
	Preload(ctx context.Context, libraries string) (engines.Engine, error)
}

// wasmRuntimes loads runtimes in the place that wasm.isolation says.
type wasmRuntimes struct {
	config   RuntimeConfig
	progress *log.Logger
	base     wasmEngine
	missing  []string

	// These are nil if wasm runs in this process.
	pool   *isolation.Pool
	tables func(engines.Job) tablehost.Host
}

// startWasm loads the base runtime. The caller closes that, and then the result.
func startWasm(ctx context.Context, config Config, options Options) (*wasmRuntimes, error) {
	w := &wasmRuntimes{config: config.Runtime, progress: options.Progress}
	mode := cmp.Or(config.Wasm.Isolation, isolationAuto)
	strict := mode == isolationProcess
	var err error
	if strict || mode == isolationAuto && options.Serving && runtime.GOOS == "linux" {
		err = w.startChildren(ctx, config, options, strict)
	}

	cannotStart := errors.Is(err, isolation.ErrCannotStart)
	if cannotStart && strict {
		return nil, fmt.Errorf(`wasm.isolation is "process", but %w`, err)
	}
	if cannotStart {
		w.missing = []string{err.Error()}
		err = nil
	}
	if err == nil && w.pool == nil {
		w.base, err = w.load(ctx, cpython.Base)
	}
	if errors.Is(err, ErrNotSetUp) {
		return nil, fmt.Errorf(`%w: run "mayfly setup", or call mayfly.Setup`, err)
	}
	if err != nil {
		return nil, err
	}

	if len(w.missing) > 0 {
		options.Logger.Warn("the wall round wasm is not whole", "missing", strings.Join(w.missing, "; "))
	}
	return w, nil
}

func (w *wasmRuntimes) startChildren(ctx context.Context, config Config, options Options, strict bool) error {
	defaults := DefaultConfig().Wasm
	pool := isolation.NewPool(isolation.Options{
		Strict:       strict,
		ChildRuns:    cmp.Or(config.Wasm.ChildRuns, defaults.ChildRuns),
		ChildIdle:    max(time.Millisecond, cmp.Or(config.Wasm.ChildIdle, defaults.ChildIdle)),
		IdleChildren: cmp.Or(config.Wasm.IdleChildren, defaults.IdleChildren),
		TableCache:   config.Tables.Cache,
		Logger:       options.Logger,
	})
	base, err := pool.Load(ctx, w.config.options(cpython.Base.Name(), w.progress))
	if err != nil {
		pool.Close()
		return err
	}
	w.pool = pool
	w.base = base
	w.tables = base.Tables
	w.missing = base.Missing()
	return nil
}

// load's engine is not to be used if there is an error.
func (w *wasmRuntimes) load(ctx context.Context, kind *cpython.Kind) (wasmEngine, error) {
	options := w.config.options(kind.Name(), w.progress)
	if w.pool != nil {
		return w.pool.Load(ctx, options)
	}
	return wasm.New(ctx, options)
}

func (w *wasmRuntimes) close() {
	if w.pool != nil {
		w.pool.Close()
	}
}
