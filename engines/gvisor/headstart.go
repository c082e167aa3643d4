package gvisor

import (
	"context"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// headStartIdle is how long a container that was started for the first job waits for it.
const headStartIdle = time.Minute

// A headStart is a container that is started for [Options.FirstJob], while the program does whatever comes before
// that job. Like one in the pool, it has nothing of any job until it is taken.
type headStart struct {
	limits  engines.Limits
	preload string
	ready   chan *sandbox // closed if no container will come
	giveUp  context.CancelFunc
}

func (e *Engine) beginHeadStart() {
	job := e.options.FirstJob
	if job == nil || job.Limits.Memory < leastMemory {
		return
	}
	wanted, giveUp := context.WithCancel(e.life.Open)
	h := &headStart{limits: job.Limits, preload: preloadFor(*job), ready: make(chan *sandbox), giveUp: giveUp}
	e.headStart.Store(h)
	e.background.Go(func() { e.offerHeadStart(wanted, h) })
}

// offerHeadStart starts the container, and destroys it unless the job takes it.
func (e *Engine) offerHeadStart(wanted context.Context, h *headStart) {
	defer close(h.ready)
	start := e.options.StartTimeout
	starting, cancel := context.WithTimeout(wanted, start)
	defer cancel()
	o := order{
		limits:        h.limits,
		streamedBytes: pooledStreamedBytes,
		wait:          start + headStartIdle + start, // to start, to idle, and to get inputs
	}
	s, err := e.startRestored(starting, o, h.preload)
	if err != nil {
		return // The job will try for itself, and so can report the cause.
	}

	select {
	case h.ready <- s:
		return
	case <-s.ended:
	case <-time.After(headStartIdle):
	case <-wanted.Done():
	}
	e.background.Go(s.destroy)
}

// takeHeadStart returns nil unless this is the first job, and a container that suits it was started ahead.
func (e *Engine) takeHeadStart(ctx context.Context, job engines.Job) *sandbox {
	h := e.headStart.Swap(nil)
	if h == nil {
		return nil
	}
	defer h.giveUp()
	if preloadFor(job) != h.preload || !e.fits(job, h.limits) {
		return nil
	}
	select {
	case s := <-h.ready:
		return s.ifInputsFit(job)
	case <-ctx.Done():
		return nil
	}
}
