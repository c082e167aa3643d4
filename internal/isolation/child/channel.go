package child

import (
	"context"
	"runtime"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
)

// channels are those that are open, by number.
type channels struct{ byNumber sync.Map }

func (c *channels) add(number int, open *channel) { c.byNumber.Store(number, open) }
func (c *channels) remove(number int)             { c.byNumber.Delete(number) }

// find returns nil if the channel has been closed.
func (c *channels) find(number int) *channel {
	found, _ := c.byNumber.Load(number)
	open, _ := found.(*channel)
	return open
}

// A channel takes one job after another from the parent.
type channel struct {
	server   *server
	conn     *link.Conn
	preloads map[string]engines.Engine
	mappings mappings

	mutex   sync.Mutex
	current int    // the number of the latest job
	stopped int    // the number of the latest job that the parent has stopped
	end     func() // ends the latest job
}

// serve returns once the parent has closed the channel.
func (c *channel) serve() {
	defer c.conn.Close()
	for {
		_, payload, err := c.conn.Receive(anySize)
		if err != nil {
			return
		}
		var order link.Order
		if err := c.conn.Decode(payload, &order); err != nil {
			exitFor(err)
		}
		engine, err := c.engineFor(order)
		if err != nil {
			exitFor(err)
		}

		c.server.collector.jobStarts()
		ctx, end := c.beginJob()
		j := newJob(c.conn, &c.mappings, order, end)
		if order.TablesOnly {
			j.serveTables(ctx)
		} else {
			j.run(ctx, engine)
		}
		j.close()
		c.server.collector.jobEnds()
		// The engine now wipes the used memory, which must not have to wait until this goroutine has its next job.
		runtime.Gosched()
	}
}

func (c *channel) engineFor(order link.Order) (engines.Engine, error) {
	if order.Libraries == "" {
		return c.server.engine, nil
	}
	if engine, ok := c.preloads[order.Libraries]; ok {
		return engine, nil
	}
	file, err := c.conn.TakeFile("snapshot")
	if err != nil {
		return nil, err
	}
	shared := wasm.SharedSnapshot{Start: order.SnapshotStart, File: file}
	c.preloads[order.Libraries], err = c.server.engine.JoinPreload(order.Libraries, shared)
	return c.preloads[order.Libraries], err
}

// beginJob returns the next job's context. The parent keeps the time, so each end is a deadline's, after which the
// engine still gives what the code has made.
func (c *channel) beginJob() (ctx context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.current++
	c.end = func() { cancel(context.DeadlineExceeded) }
	if c.stopped == c.current {
		c.end()
	}
	return ctx, c.end
}

// stop ends a job that may be over, or may be yet to come.
func (c *channel) stop(job int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stopped = max(c.stopped, job)
	if job == c.current {
		c.end()
	}
}
