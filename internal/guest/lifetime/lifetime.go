// Package lifetime ends an engine's runs for the host's reasons. When the engine closes, it
// refuses new runs and ends those that it has. When the host panics, it ends that run alone.
package lifetime

import (
	"context"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Lifetime lasts from an engine's start until its Close. It is safe for concurrent use.
type Lifetime struct {
	// Open is done once Close is called.
	Open context.Context

	stop    context.CancelFunc
	running sync.RWMutex // each run holds it for reading
}

// New returns a lifetime that is open.
func New() *Lifetime {
	l := new(Lifetime)
	l.Open, l.stop = context.WithCancel(context.Background())
	return l
}

// A RunFunc is an engine's own way to run a job.
type RunFunc func(context.Context, engines.Job) (engines.Outcome, error)

// Run calls run with a context that Close ends. Any error from then on is [engines.ErrClosed].
// A panic in run, or in anything that the job holds, is returned as an [engines.PanicError].
func (l *Lifetime) Run(ctx context.Context, job engines.Job, run RunFunc) (engines.Outcome, error) {
	// Only Close takes the lock for writing, so a run that would have to wait is too late.
	if !l.running.TryRLock() {
		return engines.Outcome{}, engines.ErrClosed
	}
	defer l.running.RUnlock()
	if l.Open.Err() != nil {
		return engines.Outcome{}, engines.ErrClosed
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(l.Open, cancel)
	defer stopWatching()

	guard := &panicGuard{endRun: cancel}
	outcome, err := guard.run(ctx, job, run)
	if panicked := guard.first.Load(); panicked != nil {
		return engines.Outcome{Egress: outcome.Egress}, panicked
	}
	if err != nil && l.Open.Err() != nil {
		err = engines.ErrClosed
	}
	return outcome, err
}

// End ends the runs, and does not wait for them.
func (l *Lifetime) End() { l.stop() }

// Close waits for the runs to end, and then calls release. Calls of it take turns.
func (l *Lifetime) Close(release func() error) error {
	l.stop()
	l.running.Lock()
	defer l.running.Unlock()
	return release()
}
