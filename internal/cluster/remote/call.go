package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

const (
	// lastWords is how long a run that is no longer wanted waits for its ending, which
	// has the attempts at the network that hanging up must not hide.
	lastWords = 3 * time.Second
	// slack is how long a worker may take over all else, with a second more for each slowestRate bytes.
	slack, slowestRate = 30 * time.Second, 1 << 20

	stdinPiece = 64 << 10
	maxAskName = 256
)

var errOverdue = errors.New("it did not end the run in time")

// A call is the server's end of one run.
type call struct {
	job    engines.Job
	link   *link
	frames *frame.Collector
	files  *frame.Files

	unsent atomic.Int64  // bytes of inputs, without which the code cannot have started
	hungry chan struct{} // the worker wants more of stdin
}

func newCall(job engines.Job) *call {
	c := &call{job: job, frames: frame.NewCollector(job), files: frame.NewFiles(job.Limits), hungry: make(chan struct{}, 1)}
	for _, in := range job.Inputs {
		c.unsent.Add(in.Size)
	}
	return c
}

func (c *call) run(ctx context.Context, startTimeout time.Duration) (engines.Outcome, error) {
	l := c.job.Limits
	bytes := c.unsent.Load() + l.WrittenBytes + l.DisplayBytes
	defer time.AfterFunc(startTimeout+l.Time+slack+time.Duration(bytes/slowestRate)*time.Second, func() { c.link.fail(errOverdue) }).Stop()
	defer context.AfterFunc(ctx, func() { c.abandon(ctx.Err()) })()

	if err := c.order(ctx); err != nil && c.link.alive.Err() == nil {
		return engines.Outcome{}, err
	}
	if c.job.Stdin != nil {
		go c.feed()
	}
	began := time.Now()
	end, err := c.converse(ctx) // even if the link has ended, the worker may have said why
	var outcome engines.Outcome
	if err == nil && end.Fault == "" {
		outcome, err = c.outcome(end)
	}
	switch {
	case err == nil && end.Fault == "" && !errors.Is(ctx.Err(), context.Canceled):
	case ctx.Err() != nil:
		outcome, err = c.frames.Interrupted(ctx)
	case errors.Is(err, errMalformed), errors.Is(err, frame.ErrMalformed), errors.Is(err, errOverdue):
		outcome, err = engines.Outcome{}, unavailable(fmt.Errorf("the worker is at fault: %w", err))
	case err != nil:
		err = unavailable(&engines.LostError{Cause: err, After: time.Since(began)})
	case end.Retry:
		err = unavailable(&engines.LostError{Cause: errors.New(plain(end.Fault, maxFault)), After: time.Since(began)})
	default:
		err = unavailable(errors.New(plain(end.Fault, maxFault)))
	}
	outcome.Egress = credible(end.Egress)
	return outcome, err
}

// abandon ends a call whose context has. The worker knows of a deadline already.
func (c *call) abandon(cause error) {
	if c.unsent.Load() == 0 {
		if errors.Is(cause, context.Canceled) {
			c.link.signal(flagCancel)
		}
		pause(c.link.alive, lastWords)
	}
	c.link.fail(cause)
}

func (c *call) order(ctx context.Context) error {
	job := c.job
	o := order{
		Code: []byte(job.Code), Options: map[string][]byte{}, Limits: job.Limits,
		HasStdin: job.Stdin != nil, Answers: job.Ask != nil, Trace: map[string]string{},
	}
	for name, value := range job.Options {
		o.Options[name] = []byte(value)
	}
	for _, in := range job.Inputs {
		o.Inputs = append(o.Inputs, input{in.Name, in.Size})
	}
	if deadline, ok := ctx.Deadline(); ok {
		o.Within = new(time.Until(deadline))
	}
	propagation.TraceContext{}.Inject(ctx, propagation.MapCarrier(o.Trace))
	text, err := json.Marshal(o)
	if err != nil {
		return err
	} else if err := c.link.send(kindJob, text); err != nil {
		return err
	}
	for _, in := range job.Inputs {
		content := io.NewSectionReader(in.Content, 0, in.Size)
		for left := in.Size; left > 0; left -= maxPiece {
			piece := make([]byte, min(left, maxPiece))
			if _, err := io.ReadFull(content, piece); err != nil {
				return fmt.Errorf("the input %q: %w", in.Name, err)
			}
			c.unsent.Add(-int64(len(piece)))
			if err := c.link.send(kindInput, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *call) converse(ctx context.Context) (end ending, err error) {
	l := c.job.Limits
	longest := max(engines.MaxRequest, l.DisplayBytes, 2*l.Value) + 4096
	for err == nil {
		var k kind
		var data []byte
		if k, data, err = c.link.receive(longest); err != nil {
			break
		}
		switch k {
		case kindStdout:
			write(c.job.Stdout, data)
		case kindStderr:
			write(c.job.Stderr, data)
		case kindStdin:
			select {
			case c.hungry <- struct{}{}:
			default:
			}
		case kindAsk:
			err = c.answer(ctx, data)
		case kindValue:
			_, err = c.frames.Accept(ctx, frame.Value, data)
		case kindError:
			_, err = c.frames.Accept(ctx, frame.Error, data)
		case kindDisplay:
			_, err = c.frames.Accept(ctx, frame.Display, data)
		case kindFile:
			c.files.Begin(string(data))
		case kindData:
			c.files.Add(data)
		case kindEnd:
			if len(data) > maxPiece || json.Unmarshal(data, &end) != nil {
				return ending{}, fmt.Errorf("%w: its ending cannot be read", errMalformed)
			}
			return end, nil
		default:
			err = fmt.Errorf("%w: a message of kind %d", errMalformed, k)
		}
	}
	return end, err
}

func write(w io.Writer, data []byte) {
	if w != nil {
		_, _ = w.Write(data)
	}
}

// feed sends a piece of stdin for each request. A read may block until after the run.
func (c *call) feed() {
	for {
		select {
		case <-c.link.alive.Done():
			return
		case <-c.hungry:
		}
		piece := make([]byte, stdinPiece)
		n, err := io.ReadAtLeast(c.job.Stdin, piece, 1) // to the code, an error is the end
		if c.link.send(kindStdin, piece[:n]) != nil || err != nil {
			return
		}
	}
}

func (c *call) answer(ctx context.Context, data []byte) error {
	f, err := frame.Unpack(data, 3)
	if err != nil {
		return err
	}
	left, err := strconv.ParseInt(string(f[2][:min(len(f[2]), 20)]), 10, 64)
	if err != nil || c.job.Ask == nil || len(f[0]) > maxAskName || len(f[1]) > engines.MaxRequest {
		return fmt.Errorf("%w: it asked what no guest can", errMalformed)
	}
	ctx, cancel := context.WithTimeout(ctx, min(time.Duration(left), c.job.Limits.Time))
	defer cancel()
	defer context.AfterFunc(c.link.alive, cancel)()
	k := kindAnswer
	answer, err := c.job.Ask(ctx, string(f[0]), f[1])
	if err != nil {
		k, answer = kindRefusal, []byte(err.Error())
	}
	_ = c.link.send(k, answer) // receiving will say why, after what came before
	return nil
}
