package wasm

import (
	"context"
	"crypto/rand"
	"errors"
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
	sandbox
	ctx    context.Context // for every call into the module
	system *wasi.System
	frames *frame.Collector
	reply  []byte // to the last frame, until the guest takes it
	ticks  uint

	account account
}

type guestKey struct{}

// newGuest gives the job to a sandbox.
func (e *Engine) newGuest(ctx context.Context, job engines.Job, box sandbox) (*guest, error) {
	system, err := wasi.NewSystem(e.image, job)
	if err != nil {
		return nil, err
	}
	g := &guest{sandbox: box, system: system, frames: frame.NewCollector(job)}
	g.ctx = context.WithValue(system.Context(ctx), guestKey{}, g)
	g.keepToLimit(job)
	return g, nil
}

func (e *Engine) newInstance(ctx context.Context, memory *memory) (api.Module, error) {
	return e.runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, memory), e.module, anonymous)
}

func (g *guest) call(name string) (uint64, error) {
	function := g.module.ExportedFunction(name)
	g.account.stack = stackOf(function)
	var result [1]uint64
	err := function.CallWithStack(g.ctx, result[:])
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

	box, err := e.takeSandbox(start, limit)
	if err != nil {
		return engines.Outcome{}, err
	}
	defer e.recycle(start, box)
	g, err := e.newGuest(ctx, job, box)
	if err != nil {
		return engines.Outcome{}, err
	}

	if job.Gauge != nil {
		job.Gauge(func() int64 { return g.heldMemory(start) })
	}
	result, err := g.call("mayfly_enter")
	files, complete := g.system.Files()
	if !complete {
		g.frames.Flag("files")
	}
	outcome, err := g.outcome(result, err)
	outcome.Files = files
	outcome.PeakMemory = int64(g.memory.size)
	return outcome, err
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
	case err == nil, g.memory.refused, errors.Is(err, errOverMemoryLimit):
		// MemoryError escaped the runner, or there was no place to raise one.
		return g.frames.Killed(engines.OutOfMemory), nil
	case strings.Contains(err.Error(), "stack overflow"):
		const message = "the interpreter ran out of stack: recurse or nest less deeply"
		return g.frames.Crashed("RecursionError", message), nil
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return g.frames.Crashed("SystemError", "the interpreter crashed ("+cause+"): "+
		"the usual causes are very deep recursion, very deeply nested data and os.abort()"), nil
}
