package gvisor

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const (
	// shelfLife bounds how long a dead mayfly's containers could go unreaped.
	shelfLife = 10 * time.Minute
	// pooledStream is the room that a pooled container has for streamed inputs.
	pooledStream = 16 << 20
)

// A pool keeps containers that have started and have never had a job.
type pool struct {
	offers  chan *box // a nil one means that a start has failed
	waiting atomic.Int32
	ready   metric.Int64UpDownCounter
	claims  metric.Int64Counter
}

func (e *Engine) shapeFor(limits engines.Limits, streamed int64) shape {
	if !e.streams.Load() {
		streamed = 0
	}
	return shape{limits.Memory, limits.WrittenBytes, max(limits.Processes, 1), streamed}
}

func (e *Engine) startPool() *pool {
	if e.options.Pool == 0 {
		return nil
	}
	meter, p := otel.Meter("mayfly"), &pool{offers: make(chan *box)}
	p.ready, _ = meter.Int64UpDownCounter("mayfly.pool.ready", metric.WithDescription("Containers that are waiting for a job"))
	p.claims, _ = meter.Int64Counter("mayfly.pool.claims", metric.WithDescription("Jobs, by whether a container was ready"))
	for range e.options.Pool {
		e.background.Go(func() { e.refill(p) })
	}
	return p
}

// refill keeps one container on offer.
func (e *Engine) refill(p *pool) {
	o := e.options
	for pause := time.Second; e.life.Open.Err() == nil; {
		ctx, cancel := context.WithTimeout(e.life.Open, o.StartTimeout)
		c, err := e.startFor(ctx, o.PoolLimits, pooledStream, o.StartTimeout+shelfLife+o.StartTimeout, "pandas")
		if cancel(); err == nil {
			e.offer(p, c)
			pause = time.Second
			continue
		} else if e.life.Open.Err() == nil {
			o.Logger.Warn("a container for the pool did not start", "cause", err)
		}
		for retry := time.After(pause); retry != nil; {
			select {
			case p.offers <- nil:
			case <-retry:
				retry, pause = nil, min(2*pause, time.Minute)
			case <-e.life.Open.Done():
				return
			}
		}
	}
}

func (e *Engine) offer(p *pool, c *box) {
	p.ready.Add(e.life.Open, 1)
	defer p.ready.Add(context.Background(), -1)
	select {
	case p.offers <- c:
		return
	case <-c.ended:
	case <-time.After(shelfLife):
	case <-e.life.Open.Done():
	}
	c.destroy()
}

// startFor falls back on streaming the inputs, for good, if Docker cannot see them.
func (e *Engine) startFor(ctx context.Context, limits engines.Limits, streamed int64, lifetime time.Duration, preload ...string) (*box, error) {
	c, err := e.start(ctx, e.shapeFor(limits, streamed), lifetime, limits.Time, preload...)
	if !errors.Is(err, errUnseen) {
		return c, err
	}
	if !e.streams.Swap(true) {
		e.options.Logger.Info("inputs will be streamed", "cause", err)
	}
	return e.start(ctx, e.shapeFor(limits, streamed), lifetime, limits.Time, preload...)
}

// fromPool returns nil unless the job fits and a container is ready, or is on its way
// with no other job waiting for it.
func (e *Engine) fromPool(ctx context.Context, job engines.Job) *box {
	p, streamed := e.pool, streamedSize(job.Inputs)
	if p == nil || job.Limits.Time > e.options.PoolLimits.Time ||
		e.shapeFor(job.Limits, max(streamed, pooledStream)) != e.shapeFor(e.options.PoolLimits, pooledStream) {
		return nil
	}
	var c *box
	select {
	case c = <-p.offers:
		p.claims.Add(ctx, 1, metric.WithAttributes(attribute.Bool("ready", c != nil)))
	default:
		p.claims.Add(ctx, 1, metric.WithAttributes(attribute.Bool("ready", false)))
		defer p.waiting.Add(-1)
		if int(p.waiting.Add(1)) <= e.options.Pool {
			select {
			case c = <-p.offers:
			case <-ctx.Done():
			}
		}
	}
	if c != nil && c.staging == "" && streamed > c.streamed {
		e.background.Go(c.destroy)
		return nil
	}
	return c
}

// claim returns a container that has the job's inputs.
func (e *Engine) claim(ctx context.Context, job engines.Job) (c *box, err error) {
	if job.Limits.Memory < leastMemory {
		return nil, errTooSmall
	}
	ctx, cancel := context.WithTimeout(ctx, e.options.StartTimeout)
	defer cancel()
	if c = e.fromPool(ctx, job); c == nil {
		c, err = e.startFor(ctx, job.Limits, streamedSize(job.Inputs), e.options.StartTimeout+time.Second)
	}
	if err == nil {
		stop := context.AfterFunc(ctx, c.disconnect)
		if err = c.give(ctx, job.Inputs); stop() && err == nil {
			return c, nil
		}
		e.background.Go(c.destroy)
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no container was ready within %v (gvisor.start_timeout)", e.options.StartTimeout)
	}
	return nil, unavailable(err)
}
