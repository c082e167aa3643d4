package gvisor

import (
	"context"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const (
	// maxIdle is how long a container waits in the pool. It bounds how long the containers of a
	// mayfly that has died could go unreaped.
	maxIdle = 10 * time.Minute
	// pooledStreamedBytes is the size of a pooled container's /inputs, if inputs are streamed.
	pooledStreamedBytes = 16 << 20

	// refillDelay is about as long as a short job takes.
	refillDelay = 250 * time.Millisecond

	// After a start has failed, the pause before the next doubles from the first of these to the second.
	firstRetry = time.Second
	lastRetry  = time.Minute
)

// A pool keeps containers that have started and have never had a job.
type pool struct {
	engine  *Engine
	idle    chan *sandbox // a nil one means that a start has failed
	ready   atomic.Int32  // how many containers are ready
	waiting atomic.Int32  // how many jobs are waiting for a container to start

	wantsUpgrade chan struct{} // from an idle container that is not warm
	upgrades     chan *sandbox // a warm container to take the place of such a one
	footprint    footprint     // of the warm-up; only keepUpgrading uses it

	readyMetric  metric.Int64UpDownCounter
	claimsMetric metric.Int64Counter
}

// startPool returns nil if the options ask for no pool.
func (e *Engine) startPool() *pool {
	if e.options.Pool == 0 {
		return nil
	}
	p := &pool{engine: e, idle: make(chan *sandbox), wantsUpgrade: make(chan struct{}), upgrades: make(chan *sandbox)}
	meter := otel.Meter("mayfly")
	p.readyMetric, _ = meter.Int64UpDownCounter("mayfly.pool.ready",
		metric.WithDescription("Containers that are waiting for a job"))
	p.claimsMetric, _ = meter.Int64Counter("mayfly.pool.claims",
		metric.WithDescription("Jobs, by whether a container was ready"))
	for range e.options.Pool {
		e.background.Go(p.keepOneReady)
	}
	if e.options.PoolLimits.Memory >= leastWarmMemory {
		e.background.Go(p.keepUpgrading)
	}
	return p
}

// keepOneReady starts a container whenever its last one is taken, until the engine closes.
func (p *pool) keepOneReady() {
	open := p.engine.life.Open
	pause := firstRetry
	for open.Err() == nil {
		s, err := p.startOne()
		if err == nil {
			p.handOver(s)
			p.letJobGoFirst()
			pause = firstRetry
			continue
		}
		if open.Err() == nil {
			p.engine.options.Logger.Warn("a container for the pool did not start", "cause", err)
		}
		p.turnJobsAway(pause)
		pause = min(2*pause, lastRetry)
	}
}

// letJobGoFirst puts off the next start, if that would take a processor from the job and is not needed at once.
func (p *pool) letJobGoFirst() {
	if p.ready.Load() > 0 && !p.hasSpareProcessors() {
		p.pause(refillDelay)
	}
}

// hasSpareProcessors reports whether no job is running, or two processors are left beside those of the jobs.
func (p *pool) hasSpareProcessors() bool {
	e := p.engine
	busy := int(e.running.Load()) * e.options.CPUs
	return busy == 0 || busy+2 <= e.daemon.About.NCPU
}

func (p *pool) startOne() (*sandbox, error) {
	e := p.engine
	ctx, cancel := context.WithTimeout(e.life.Open, e.options.StartTimeout)
	defer cancel()
	return e.startRestored(ctx, e.poolOrder(), preloadAll)
}

func (e *Engine) poolOrder() order {
	start := e.options.StartTimeout
	return order{
		limits:        e.options.PoolLimits,
		streamedBytes: pooledStreamedBytes,
		wait:          start + upgradeOffered + maxIdle + start, // to start, to idle, and to get inputs
		preload:       preloadPandas,
	}
}

// handOver holds a place in the pool until a job takes its container, or the container is destroyed.
func (p *pool) handOver(s *sandbox) {
	p.countReady(1)
	defer p.countReady(-1)
	for s != nil {
		s = p.hold(s)
	}
}

// hold waits for a job to take the container, and destroys it if none does. If a warm container has come to take
// its place, hold returns that.
func (p *pool) hold(s *sandbox) (upgrade *sandbox) {
	// These stay nil, and so are never selected, for a container that is warm.
	var upgrades <-chan *sandbox
	var idleEnough <-chan time.Time
	var ask chan<- struct{}
	if !s.warm {
		upgrades = p.upgrades
		idleEnough = time.After(p.upgradeDelay())
	}

	tooIdle := time.After(maxIdle)
	for {
		select {
		case p.idle <- s:
			return nil
		case <-idleEnough:
			ask = p.wantsUpgrade
			continue
		case ask <- struct{}{}:
			continue
		case upgrade = <-upgrades:
		case <-s.ended:
		case <-tooIdle:
		case <-p.engine.life.Open.Done():
		}
		p.engine.background.Go(s.destroy)
		return upgrade
	}
}

// turnJobsAway tells each job that comes during the pause not to wait for the pool.
func (p *pool) turnJobsAway(pause time.Duration) {
	over := time.After(pause)
	for {
		select {
		case p.idle <- nil:
		case <-over:
			return
		case <-p.engine.life.Open.Done():
			return
		}
	}
}

// take returns nil unless the job fits the pool's containers and can have one. A nil pool has none.
func (p *pool) take(ctx context.Context, job engines.Job) *sandbox {
	if p == nil || needsOwnImports(job) || !p.engine.fits(job, p.engine.options.PoolLimits) {
		return nil
	}
	return p.next(ctx).ifInputsFit(job)
}

// fits reports whether a job can have a container that was started ahead with these limits.
func (e *Engine) fits(job engines.Job, limits engines.Limits) bool {
	needed := e.resourcesFor(job.Limits, max(streamedSize(job.Inputs), pooledStreamedBytes))
	started := e.resourcesFor(limits, pooledStreamedBytes)
	return needed == started && longestLife(job.Limits) <= longestLife(limits)
}

// ifInputsFit returns the container, or destroys it and returns nil. The engine may have turned to streaming while the
// job waited for it. The container may be nil.
func (s *sandbox) ifInputsFit(job engines.Job) *sandbox {
	if s != nil && s.staging == "" && streamedSize(job.Inputs) > s.streamedBytes {
		s.engine.background.Go(s.destroy)
		return nil
	}
	return s
}

// next returns a container that is ready, or is on its way with no other job waiting for it, or else nil.
func (p *pool) next(ctx context.Context) *sandbox {
	select {
	case s := <-p.idle:
		p.countClaim(ctx, s != nil)
		return s
	default:
		p.countClaim(ctx, false)
	}

	waiting := p.waiting.Add(1)
	defer p.waiting.Add(-1)
	if int(waiting) > p.engine.options.Pool {
		return nil
	}
	select {
	case s := <-p.idle:
		return s
	case <-ctx.Done():
		return nil
	}
}

func (p *pool) countReady(change int32) {
	p.ready.Add(change)
	p.readyMetric.Add(context.Background(), int64(change))
}

func (p *pool) countClaim(ctx context.Context, ready bool) {
	p.claimsMetric.Add(ctx, 1, metric.WithAttributes(attribute.Bool("ready", ready)))
}
