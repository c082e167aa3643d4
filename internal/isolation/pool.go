// Package isolation runs the wasm engine, and the readers of tables, in jailed child processes. That is a second wall:
// code that breaks out of wasm finds itself in a process that has nothing but its own tenant's runs.
//
// This package is the parent's side, and trusts a child no more than a guest. Package child is the other side, and
// package link is what passes between them.
package isolation

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly/engines"
	_ "github.com/mayfly-sandbox/mayfly/internal/isolation/child" // so that this program can be its own children
)

// Options configure a [Pool].
type Options struct {
	// Strict refuses a child whose jail lacks any of its mechanisms.
	Strict bool

	ChildRuns    int           // how many jobs a child is given before it is replaced
	ChildIdle    time.Duration // how long one is kept with no job
	IdleChildren int           // how many are kept with no job

	TableCache int64 // bytes of columns to keep for later jobs
	Logger     *slog.Logger
}

// A Pool has the children of all runtimes. Each child serves one runtime and one tenant, and takes many jobs at once.
type Pool struct {
	options Options
	columns *columnCache

	count metric.Int64UpDownCounter
	ended metric.Int64Counter

	stopPatrol context.CancelFunc
	background sync.WaitGroup // the patrol, and the wait for each child

	mutex    sync.Mutex
	children map[*child]bool  // all that have not exited
	serving  map[place]*child // those that take their tenant's next job
	spares   map[*Engine]*child
	closed   map[*Engine]bool
}

// A place is what a child is for.
type place struct {
	engine *Engine
	tenant string
}

// NewPool returns a pool with no runtime. It must be closed, after its engines.
func NewPool(options Options) *Pool {
	p := &Pool{
		options:  options,
		columns:  newColumnCache(options.TableCache),
		children: map[*child]bool{},
		serving:  map[place]*child{},
		spares:   map[*Engine]*child{},
		closed:   map[*Engine]bool{},
	}

	// An instrument works even when it comes with an error.
	meter := otel.Meter("mayfly")
	p.count, _ = meter.Int64UpDownCounter("mayfly.wasm.children", metric.WithDescription("Jailed child processes"))
	p.ended, _ = meter.Int64Counter("mayfly.wasm.children.ended",
		metric.WithDescription("Jailed child processes that ended, by reason"))
	for _, why := range []reason{retired, idle, crashed, hung, misbehaved} {
		p.countEnded(why, 0) // An alert sees a first rise only if the series began at zero.
	}

	ctx, cancel := context.WithCancel(context.Background())
	p.stopPatrol = cancel
	p.background.Go(func() { p.patrol(ctx) })
	return p
}

func (p *Pool) countEnded(why reason, children int64) {
	p.ended.Add(context.Background(), children, metric.WithAttributes(attribute.String("reason", string(why))))
}

// Close returns once every child has gone.
func (p *Pool) Close() {
	p.stopPatrol()
	p.background.Wait()
	p.columns.clear()
}

// startAttempts is how many children in a row may fail to start for one job.
const startAttempts = 3

// acquire returns the tenant's child, once that is ready. The caller releases it with the same job.
func (p *Pool) acquire(ctx context.Context, e *Engine, job engines.Job) (c *child, err error) {
	for range startAttempts {
		c, err = p.assign(e, job)
		if err != nil {
			return nil, err
		}
		err = c.awaitReady(ctx)
		if err == nil {
			return c, nil
		}
		p.release(c, job)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, err
}

// assign counts the job against a child. A tenant that has none gets the spare, which has seen nobody's jobs.
func (p *Pool) assign(e *Engine, job engines.Job) (*child, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed[e] {
		return nil, engines.ErrClosed
	}
	at := place{engine: e, tenant: job.Tenant}
	c := p.serving[at]
	if c == nil || c.alive.Err() != nil {
		c = p.spare(e)
		c.place = at
		p.serving[at] = c
		p.spares[e] = p.start(e)
	}

	c.given++
	c.active++
	c.limits += job.Limits.Memory
	c.highestLimits = max(c.highestLimits, c.limits)
	if c.given >= p.options.ChildRuns {
		delete(p.serving, at)
	}
	return c, nil
}

// spare returns the engine's unassigned child, which may still be starting. It needs the mutex.
func (p *Pool) spare(e *Engine) *child {
	c := p.spares[e]
	if c == nil || c.alive.Err() != nil {
		c = p.start(e)
		p.spares[e] = c
	}
	return c
}

// start needs the mutex, and does not wait.
func (p *Pool) start(e *Engine) *child {
	c := newChild(e)
	p.children[c] = true
	p.count.Add(context.Background(), 1)
	p.background.Go(func() {
		c.live()
		p.forget(c)
	})
	return c
}

// release ends a child that is being replaced, if this was its last job.
func (p *Pool) release(c *child, job engines.Job) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	c.active--
	c.limits -= job.Limits.Memory
	c.lastUsed = time.Now()
	switch {
	case c.active > 0:
	case p.serving[c.place] != c:
		c.kill(retired, nil)
	case len(p.serving) > p.options.IdleChildren:
		p.endIdle()
	}
}

// endIdle ends the children that have been idle for too long, and the longest idle if there are too many. It needs the
// mutex.
func (p *Pool) endIdle() {
	var waiting []*child
	for _, c := range p.serving {
		if c.active == 0 {
			waiting = append(waiting, c)
		}
	}
	slices.SortFunc(waiting, func(a, b *child) int { return b.lastUsed.Compare(a.lastUsed) })
	for i, c := range waiting {
		if i >= p.options.IdleChildren || time.Since(c.lastUsed) > p.options.ChildIdle {
			delete(p.serving, c.place)
			c.kill(idle, nil)
		}
	}
}

// forget is told of a child that has exited.
func (p *Pool) forget(c *child) {
	p.mutex.Lock()
	delete(p.children, c)
	if p.serving[c.place] == c {
		delete(p.serving, c.place)
	}
	p.mutex.Unlock()

	end := c.ending()
	p.count.Add(context.Background(), -1)
	p.countEnded(end.reason, 1)
	if end.reason != retired && end.reason != idle {
		p.options.Logger.Error("a process for wasm was lost",
			"runtime", c.engine.runtime, "reason", end.reason, "cause", end.cause, "stderr", c.stderr.String())
	}
}

// endAll kills an engine's children, and waits for them.
func (p *Pool) endAll(e *Engine) {
	p.mutex.Lock()
	p.closed[e] = true
	var ending []*child
	for c := range p.children {
		if c.engine == e {
			c.kill(retired, nil)
			ending = append(ending, c)
		}
	}
	p.mutex.Unlock()

	for _, c := range ending {
		<-c.exited
	}
}

const (
	patrolInterval = time.Second

	// A child may have memoryAllowance of its own, and memoryFactor times the most that its jobs' limits have added up
	// to. The factor allows for garbage, and for used memories that have yet to be given back.
	memoryAllowance = 512 << 20
	memoryFactor    = 3
)

var errTooBig = errors.New("it took far more memory than its runs may")

// patrol ends children that are idle, or that do not keep to their jobs' memory limits.
func (p *Pool) patrol(ctx context.Context) {
	ticker := time.NewTicker(min(patrolInterval, p.options.ChildIdle))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for c, allowed := range p.inspect() {
			if c.privateMemory() > allowed {
				c.kill(misbehaved, errTooBig)
			}
		}
	}
}

// inspect ends idle children, and returns the memory that each child with a tenant may have.
func (p *Pool) inspect() map[*child]int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.endIdle()
	allowed := map[*child]int64{}
	for c := range p.children {
		if c.given > 0 {
			allowed[c] = memoryAllowance + memoryFactor*c.highestLimits
		}
	}
	return allowed
}
