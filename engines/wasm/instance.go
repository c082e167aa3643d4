package wasm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/wasi"
)

// runnerOutOfMemory is what mayfly_enter returns if MemoryError escaped the runner.
const runnerOutOfMemory = 2

// anonymous lets any number of instances exist at once, and starts nothing in them.
// Nothing reads wazero's source of randomness, but without one it seeds its own each time.
var anonymous = wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(rand.Reader)

// A guest is one instance, and what the host keeps for it.
type guest struct {
	ctx    context.Context // for every call into the module
	module api.Module
	memory *memory
	system *wasi.System
	frames *frame.Collector
	reply  []byte // to the last frame, until the guest takes it
	ticks  uint
}

type guestKey struct{}

// instantiate makes a guest on the memory, which the caller frees after closing it.
func (e *Engine) instantiate(ctx context.Context, job engines.Job, memory *memory) (*guest, error) {
	system, err := wasi.NewSystem(e.image, job)
	if err != nil {
		return nil, err
	}
	g := &guest{memory: memory, system: system, frames: frame.NewCollector(job)}
	g.ctx = context.WithValue(system.Context(ctx), guestKey{}, g)
	g.module, err = e.newInstance(ctx, memory)
	return g, err
}

// resume makes a guest on a memory that has been restored from the snapshot.
func (e *Engine) resume(ctx context.Context, job engines.Job, start *snapshot, memory *memory) (*guest, error) {
	g, err := e.instantiate(ctx, job, memory)
	if err != nil {
		return nil, err
	}
	// The instance starts at the module's first size, and the snapshot had grown past that.
	g.module.Memory().Grow(uint32(start.size-memory.size) / pageSize)
	return g, nil
}

func (e *Engine) newInstance(ctx context.Context, memory *memory) (api.Module, error) {
	return e.runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, memory), e.module, anonymous)
}

func (g *guest) call(function string) (uint64, error) {
	var result [1]uint64
	err := g.module.ExportedFunction(function).CallWithStack(g.ctx, result[:])
	return result[0], err
}

func (e *Engine) run(ctx context.Context, start *snapshot, job engines.Job) (engines.Outcome, error) {
	if ctx.Err() != nil {
		return frame.NewCollector(job).Interrupted(ctx)
	}
	limit := wholePages(int(min(job.Limits.Memory, maxMemory)))
	if limit < start.size {
		return frame.NewCollector(job).Killed(engines.OutOfMemory), nil
	}

	memory, err := start.restore(limit)
	if err != nil {
		return engines.Outcome{}, fmt.Errorf("making memory for a run: %w", err)
	}
	defer e.free(start, memory)
	g, err := e.resume(ctx, job, start, memory)
	if err != nil {
		return engines.Outcome{}, err
	}
	defer g.module.Close(ctx)

	result, err := g.call("mayfly_enter")
	files, complete := g.system.Files()
	if !complete {
		g.frames.Flag("files")
	}
	outcome, err := g.outcome(result, err)
	outcome.Files = files
	outcome.PeakMemory = int64(memory.size)
	return outcome, err
}

// free recycles or unmaps a memory. Unmapping a big one takes tens of milliseconds, so no result waits for that.
func (e *Engine) free(start *snapshot, m *memory) {
	if m.size > 2*start.size {
		e.freeing.Go(m.unmap)
		return
	}
	if !start.recycle(m) {
		m.unmap()
	}
}

var errDamaged = errors.New("the runtime's archive is damaged: " +
	`run "mayfly setup", with --data or --science if that is in use, and restart`)

// outcome interprets how mayfly_enter ended.
func (g *guest) outcome(result uint64, err error) (engines.Outcome, error) {
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		return g.frames.ExitedWith(int(exit.ExitCode())), nil
	}
	switch {
	case err == nil && result != runnerOutOfMemory:
		return g.frames.Finished(), nil
	case g.ctx.Err() != nil:
		return g.frames.Interrupted(g.ctx)
	case errors.Is(err, wasi.ErrDamaged):
		return engines.Outcome{}, errDamaged
	case errors.Is(err, frame.ErrMalformed):
		return g.frames.Malformed(), nil
	case err == nil, g.memory.refused:
		// MemoryError escaped the runner, or CPython aborted where it could not raise one.
		return g.frames.Killed(engines.OutOfMemory), nil
	case strings.Contains(err.Error(), "stack overflow"):
		const message = "the interpreter ran out of stack: recurse or nest less deeply"
		return g.frames.Crashed("RecursionError", message), nil
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return g.frames.Crashed("SystemError", "the interpreter crashed ("+cause+"): "+
		"the usual causes are very deep recursion, very deeply nested data and os.abort()"), nil
}
