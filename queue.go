package mayfly

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/admission"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// A Queue bounds how many runs work at once, and has the others wait their turn. It is what "mayfly serve" uses. Give
// one to a sandbox as [Options.Queue]. It is safe for concurrent use, and several sandboxes may share it.
type Queue struct{ lanes *admission.Lanes }

// NewQueue returns a queue of the size that the settings give: serve.workers, serve.container_workers, serve.memory,
// serve.queue and serve.queue_timeout.
func NewQueue(config Config) *Queue {
	options := admission.Options{
		Workers:          config.Serve.Workers,
		ContainerWorkers: config.Serve.ContainerWorkers,
		Memory:           config.Serve.Memory,
		Queue:            config.Serve.Queue,
		QueueTimeout:     config.Serve.QueueTimeout,
		RunMemory:        config.Limits.Memory,
		WasmOnly:         config.Router.Forbid == EngineGVisor,
	}
	if config.Cluster.NATSURL != "" {
		options.RemoteMemory = config.Limits.resultMemory()
	}
	return &Queue{lanes: admission.New(options)}
}

// resultMemory is the most that a result takes. Each of the two streams is held both as it comes and once it is
// sanitized, and the error has the same limit as the value.
func (l LimitsConfig) resultMemory() int64 {
	return l.WrittenBytes + l.DisplayBytes + 4*l.Output + 2*l.Value
}

// A Load is how busy one part of a [Queue] is.
type Load struct {
	Running int
	Waiting int
}

// Load reports on wasm, and on the containers together with any engines of the program's own.
func (q *Queue) Load() (wasm, container Load) {
	inWasm, inContainers := q.lanes.Load()
	return Load(inWasm), Load(inContainers)
}

// A Claim is what a run asks of a [Queue], which is fair between accounts, and within an account between its users.
type Claim struct {
	Account string
	User    string
	Memory  int64 // the run's limit; 0 is limits.memory

	// Deadline, if set, is when the run stops waiting for a worker, because its client would no longer hear the
	// result. It can only shorten a wait.
	Deadline time.Time
}

// WithSlot calls work when the claim's turn comes. Work passes the slot on as [Request.Slot]. This is for a server
// that has accounts of its own, or other work to count with a run's. Other programs need only [Options.Queue].
//
// If the queue is full or the wait is too long, the error is [ErrBusy].
func WithSlot[T any](ctx context.Context, queue *Queue, claim Claim, work func(Slot) (T, error)) (T, error) {
	return admission.Do(ctx, queue.lanes, admission.Claim(claim), func(slot pipeline.Slot) (T, error) {
		return work(slot)
	})
}

// Queue returns [Options.Queue], which may be nil.
func (s *Sandbox) Queue() *Queue { return s.queue }

// inTurn gives work the request in the pipeline's form, once the sandbox's queue lets it through. A request that has a
// slot has had its turn already.
func inTurn[T any](
	ctx context.Context, s *Sandbox, request Request, work func(pipeline.Request) (T, error),
) (T, error) {
	converted := toPipelineRequest(request)
	if s.queue == nil || request.Slot != nil {
		return work(converted)
	}

	claim := Claim{
		User:   cmp.Or(request.User, LocalUser),
		Memory: settings.Lowered(s.config.Limits.Memory, request.MaxMemory, request.Memory),
	}
	claim.Account, _, _ = strings.Cut(claim.User, "/")
	return WithSlot(ctx, s.queue, claim, func(slot Slot) (T, error) {
		converted.Slot = slot
		converted.Reentrant = true
		return work(converted)
	})
}
