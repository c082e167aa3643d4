// Package lifetime is how an engine closes: it refuses new runs, and ends those that it has.
package lifetime

import (
	"context"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Lifetime is safe for concurrent use.
type Lifetime struct {
	// Open is done once Close is called.
	Open context.Context

	shut    context.CancelFunc
	running sync.RWMutex // each run holds it for reading
}

// New returns one that is open.
func New() *Lifetime {
	l := new(Lifetime)
	l.Open, l.shut = context.WithCancel(context.Background())
	return l
}

// Run calls run with a context that Close ends. Any error from then on is [engines.ErrClosed].
func (l *Lifetime) Run(ctx context.Context, job engines.Job, run func(context.Context, engines.Job) (engines.Outcome, error)) (engines.Outcome, error) {
	if !l.running.TryRLock() {
		return engines.Outcome{}, engines.ErrClosed
	}
	defer l.running.RUnlock()
	if l.Open.Err() != nil {
		return engines.Outcome{}, engines.ErrClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.Open, cancel)()

	outcome, err := run(ctx, job)
	if err != nil && l.Open.Err() != nil {
		err = engines.ErrClosed
	}
	return outcome, err
}

// Close waits for the runs to end, and then calls release. Calls of it take turns.
func (l *Lifetime) Close(release func() error) error {
	l.shut()
	l.running.Lock()
	defer l.running.Unlock()
	return release()
}
