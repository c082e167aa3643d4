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
	// endingTimeout is how long a run that is no longer wanted waits for its ending. The ending lists the code's
	// attempts at the network, and a client must not be able to hide those by hanging up.
	endingTimeout = 3 * time.Second

	// Besides starting a container and running the code, a worker may take overheadTime, and one second more for each
	// slowestRate bytes that the run may move.
	overheadTime = 30 * time.Second
	slowestRate  = 1 << 20

	stdinPiece  = 64 << 10
	maxAskName  = 256
	maxDigits   = 20   // of a 64-bit number
	maxFraming  = 4096 // bytes of a message around its large fields
	askedFields = 3
)

var errOverdue = errors.New("it did not end the run in time")

// A call is the server's end of one run.
type call struct {
	job    engines.Job
	link   *link
	frames *frame.Collector
	files  *frame.Files
	clock  *serverClock

	unsent      atomic.Int64  // bytes of inputs, without which the code cannot have started
	stdinWanted chan struct{} // the worker has asked for more of stdin
}

func newCall(job engines.Job, l *link) *call {
	c := &call{
		job:         job,
		link:        l,
		frames:      frame.NewCollector(job),
		files:       frame.NewFiles(job.Limits),
		stdinWanted: make(chan struct{}, 1),
	}
	for _, in := range job.Inputs {
		c.unsent.Add(in.Size)
	}
	return c
}

func (c *call) run(ctx context.Context, startTimeout time.Duration) (engines.Outcome, error) {
	movedBytes := c.unsent.Load() + c.job.Limits.WrittenBytes + c.job.Limits.DisplayBytes
	overhead := overheadTime + time.Duration(movedBytes/slowestRate)*time.Second
	c.clock = newServerClock(c.job, c.link, startTimeout, overhead)
	defer c.clock.close()
	stopWatching := context.AfterFunc(ctx, func() { c.abandon(ctx.Err()) })
	defer stopWatching()

	// If the link has ended, the worker may have said why, so its messages are still read.
	if err := c.sendJob(ctx); err != nil && c.link.alive.Err() == nil {
		return engines.Outcome{}, err
	}
	if c.job.Stdin != nil {
		go c.feedStdin()
	}
	began := time.Now()
	end, err := c.converse(ctx)
	outcome, err := c.conclude(ctx, end, err, time.Since(began))
	outcome.Egress = boundedEgress(end.Egress)
	return outcome, err
}

// conclude says what came of a run, given its ending or the error that came instead.
func (c *call) conclude(ctx context.Context, end ending, err error, took time.Duration) (engines.Outcome, error) {
	var outcome engines.Outcome
	if err == nil && end.Fault == "" {
		outcome, err = c.outcome(end)
	}

	switch {
	case err == nil && end.Fault == "" && !errors.Is(ctx.Err(), context.Canceled):
		return outcome, nil
	case ctx.Err() != nil:
		return c.frames.Interrupted(ctx)
	case errors.Is(err, errMalformed), errors.Is(err, frame.ErrMalformed), errors.Is(err, errOverdue):
		return engines.Outcome{}, unavailable(fmt.Errorf("the worker is at fault: %w", err))
	case err != nil:
		return engines.Outcome{}, unavailable(&engines.LostError{Cause: err, After: took})
	}

	fault := frame.Fault(end.Fault)
	if end.Retry {
		return engines.Outcome{}, unavailable(&engines.LostError{Cause: fault, After: took})
	}
	return engines.Outcome{}, unavailable(fault)
}

// abandon ends a call whose context has ended.
func (c *call) abandon(cause error) {
	mayHaveStarted := c.unsent.Load() == 0
	if mayHaveStarted {
		// The worker knows of a deadline from the order.
		if errors.Is(cause, context.Canceled) {
			c.link.signal(flagCancel)
		}
		sleep(c.link.alive, endingTimeout)
	}
	c.link.fail(cause)
}

func (c *call) sendJob(ctx context.Context) error {
	text, err := json.Marshal(newOrder(ctx, c.job))
	if err != nil {
		return err
	}
	if err := c.link.send(kindJob, text); err != nil {
		return err
	}
	for _, in := range c.job.Inputs {
		if err := c.sendInput(in); err != nil {
			return err
		}
	}
	return nil
}

func newOrder(ctx context.Context, job engines.Job) order {
	o := order{
		Code:        []byte(job.Code),
		Options:     map[string][]byte{},
		Limits:      job.Limits,
		HasStdin:    job.Stdin != nil,
		Answers:     job.Ask != nil,
		Trace:       map[string]string{},
		SharesClock: job.Clock != nil,
	}
	for name, value := range job.Options {
		o.Options[name] = []byte(value)
	}
	for _, in := range job.Inputs {
		o.Inputs = append(o.Inputs, input{Name: in.Name, Size: in.Size})
	}
	if deadline, ok := ctx.Deadline(); ok {
		o.Within = new(time.Until(deadline))
	}
	propagation.TraceContext{}.Inject(ctx, propagation.MapCarrier(o.Trace))
	return o
}

func (c *call) sendInput(in engines.Input) error {
	content := io.NewSectionReader(in.Content, 0, in.Size)
	for left := in.Size; left > 0; left -= maxPiece {
		piece := make([]byte, min(left, maxPiece)) // the link keeps it until it has arrived
		if _, err := io.ReadFull(content, piece); err != nil {
			return fmt.Errorf("the input %q: %w", in.Name, err)
		}
		c.unsent.Add(-int64(len(piece)))
		if err := c.link.send(kindInput, piece); err != nil {
			return err
		}
	}
	return nil
}

// converse acts on the worker's messages up to its ending.
func (c *call) converse(ctx context.Context) (ending, error) {
	limits := c.job.Limits
	maxBytes := max(engines.MaxRequest, limits.DisplayBytes, 2*limits.Value) + maxFraming
	for {
		k, data, err := c.link.receive(maxBytes)
		if err != nil {
			return ending{}, err
		}
		if k == kindEnd {
			return decodeEnding(data)
		}
		if err := c.handle(ctx, k, data); err != nil {
			return ending{}, err
		}
	}
}

func (c *call) handle(ctx context.Context, k kind, data []byte) (err error) {
	switch k {
	case kindStdout:
		frame.WriteOutput(c.job.Stdout, data)
	case kindStderr:
		frame.WriteOutput(c.job.Stderr, data)
	case kindStdin:
		notify(c.stdinWanted)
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
	case kindCodeStarted:
		err = c.clock.start(ctx)
	case kindCodeEnded:
		c.clock.stop()
	default:
		err = fmt.Errorf("%w: a message of kind %d", errMalformed, k)
	}
	return err
}

// feedStdin sends a piece of stdin for each request. A read may block until after the run.
func (c *call) feedStdin() {
	for {
		select {
		case <-c.link.alive.Done():
			return
		case <-c.stdinWanted:
		}
		piece := make([]byte, stdinPiece)
		n, readErr := io.ReadAtLeast(c.job.Stdin, piece, 1)
		// After an error the piece is empty, which the code takes for the end.
		sendErr := c.link.send(kindStdin, piece[:n])
		if readErr != nil || sendErr != nil {
			return
		}
	}
}

// answer passes one of the guest's questions to the job's Ask.
func (c *call) answer(ctx context.Context, data []byte) error {
	fields, err := frame.Unpack(data, askedFields)
	if err != nil {
		return err
	}
	name, request, digits := fields[0], fields[1], fields[2]
	left, err := strconv.ParseInt(string(digits[:min(len(digits), maxDigits)]), 10, 64)
	if err != nil || c.job.Ask == nil || len(name) > maxAskName || len(request) > engines.MaxRequest {
		return fmt.Errorf("%w: it asked what no guest can", errMalformed)
	}

	ctx, cancel := c.clock.limitAsk(ctx, time.Duration(left))
	defer cancel()
	stopWatching := context.AfterFunc(c.link.alive, cancel)
	defer stopWatching()
	answer, err := c.job.Ask(ctx, string(name), request)

	// If the time ran out meanwhile, the worker must learn that before the guest has its reply.
	c.clock.signalIfTimeUp()
	replyKind := kindAnswer
	if err != nil {
		replyKind = kindRefusal
		answer = []byte(err.Error())
	}
	_ = c.link.send(replyKind, answer) // if it fails, receiving says why, after the messages that came before
	return nil
}
