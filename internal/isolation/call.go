package isolation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
)

// grace is how long a child has to end a job that it was told to stop. It needs a few milliseconds, but killing it ends
// its other jobs too, so this allows for a machine that is overloaded.
const grace = 2 * time.Second

var errOverdue = fmt.Errorf("it did not end a run within %v of its deadline", grace)

// A call is the parent's end of one job.
type call struct {
	job     engines.Job
	child   *child
	channel *channel
	ended   bool // the child has sent its ending, so the channel can take another job

	frames *frame.Collector
	files  *frame.Files
	gauge  int64 // what the child last said that the sandbox holds

	opened   map[string]bool // the inputs that the child has been given
	draft    *draft          // columns that the child is writing
	drafted  int64           // bytes, in all
	panicked bool            // a panic has been logged
	fault    error           // of this process, for which the job has been stopped
}

// newCall waits for the tenant's child. The call must be closed.
func (e *Engine) newCall(ctx context.Context, job engines.Job) (*call, error) {
	c, err := e.pool.acquire(ctx, e, job)
	if err != nil {
		return nil, err
	}
	channel, err := c.channels.take()
	if err != nil {
		e.pool.release(c, job)
		return nil, err
	}
	channel.orders++
	return &call{
		job:     job,
		child:   c,
		channel: channel,
		frames:  frame.NewCollector(job),
		files:   frame.NewFiles(job.Limits),
	}, nil
}

var errAbandoned = errors.New("a run of its could not be seen to its end")

func (c *call) close() {
	c.dropDraft()
	if c.ended {
		c.child.channels.giveBack(c.channel)
	} else {
		// The job may still be running, and only the child's death is sure to end it.
		c.child.kill(crashed, errAbandoned)
		_ = c.channel.Close()
	}
	c.child.engine.pool.release(c.child, c.job)
}

// run has the child run the job's code. If the child dies, the error wraps [guest.ErrLost].
func (c *call) run(ctx context.Context, start preload) (engines.Outcome, error) {
	if c.job.Gauge != nil {
		c.job.Gauge(func() int64 { return c.gauge })
	}
	order := c.order()
	order.Libraries = start.libraries
	order.SnapshotStart = start.snapshot.Start
	var files []*os.File
	if start.libraries != "" && !c.channel.snapshots[start.libraries] {
		c.channel.snapshots[start.libraries] = true
		files = append(files, start.snapshot.File)
	}

	payload, err := c.exchange(ctx, link.KindEnding, func() error {
		return c.channel.SendValue(link.KindOrder, order, files...)
	})
	var outcome engines.Outcome
	if err == nil {
		outcome, err = c.outcome(payload)
	}

	// Whatever the child says, a job that was stopped has not succeeded.
	switch {
	case c.fault != nil:
		return engines.Outcome{}, c.fault
	case ctx.Err() == nil:
		return outcome, err
	case err != nil:
		c.frames.Flag("files")
		return c.frames.Interrupted(ctx)
	}
	stopped, err := c.frames.Interrupted(ctx)
	if err == nil {
		stopped.Files = outcome.Files
		stopped.PeakMemory = outcome.PeakMemory
	}
	return stopped, err
}

func (c *call) order() link.Order {
	order := link.Order{
		Code:     c.job.Code,
		Options:  c.job.Options,
		Limits:   c.job.Limits,
		HasStdin: c.job.Stdin != nil,
		Answers:  c.job.Ask != nil,
		Gauged:   c.job.Gauge != nil,
	}
	for _, input := range c.job.Inputs {
		order.Inputs = append(order.Inputs, link.Input{Name: input.Name, Size: input.Size})
	}
	return order
}

// outcome takes the job's ending.
func (c *call) outcome(payload []byte) (engines.Outcome, error) {
	var end link.Ending
	if err := json.Unmarshal(payload, &end); err != nil {
		return engines.Outcome{}, c.lose(fmt.Errorf("%w: its ending cannot be read", link.ErrMalformed))
	}
	if end.Fault != "" {
		c.ended = true
		return engines.Outcome{}, childsFault(end.Fault)
	}
	outcome, err := c.frames.Relayed(end.Ending, c.files)
	if err != nil {
		return engines.Outcome{}, c.lose(err)
	}
	c.ended = true
	return outcome, nil
}

func childsFault(text string) error {
	return fmt.Errorf("in a process for wasm: %w", frame.Fault(text))
}

// exchange calls send, and then serves the child until it sends a message of the last kind, whose payload it returns.
// Once the context is done, the child has only its grace to get there. After any error the child is dead, or dying.
func (c *call) exchange(ctx context.Context, last link.Kind, send func() error) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(c.child.alive, cancel)
	defer stopWatching()
	over := c.stopWhenDone(ctx)
	defer over()

	err := send()
	for err == nil {
		var kind link.Kind
		var payload []byte
		kind, payload, err = c.channel.Receive(func(kind link.Kind) int64 { return c.maxPayload(kind, last) })
		if err == nil && kind == last {
			return payload, nil
		}
		if err == nil {
			err = c.handle(ctx, kind, payload)
		}
		if c.fault != nil {
			cancel()
		}
	}
	return nil, c.lose(err)
}

// stopWhenDone is the parent's own deadline. It lasts until the function that it returns is called.
func (c *call) stopWhenDone(ctx context.Context) (over func()) {
	done := make(chan struct{})
	channel := c.channel
	stop := link.Stop{Channel: channel.number, Job: channel.orders}
	stopWatching := context.AfterFunc(ctx, func() {
		timer := time.AfterFunc(grace, func() {
			c.child.kill(hung, errOverdue)
			_ = channel.Close() // This ends the exchange even if the process cannot die yet.
		})
		defer timer.Stop()
		go c.child.channels.tell(link.KindStop, stop)
		<-done
	})
	return func() {
		stopWatching()
		close(done)
	}
}

// lose takes an error of the channel, or of what came on it. It returns one that says what became of the child.
func (c *call) lose(err error) error {
	if errors.Is(err, link.ErrMalformed) || errors.Is(err, frame.ErrMalformed) {
		c.child.kill(misbehaved, err)
	}
	c.child.awaitExit()
	return fmt.Errorf("%w: %w", guest.ErrLost, c.child.ending())
}
