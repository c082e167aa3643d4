package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// maxServerMessage is the most that a worker takes in one message. A guest's 32-bit frames could take no more.
const maxServerMessage = math.MaxUint32

// A job is the worker's end of one run.
type job struct {
	worker *Worker
	link   *link
	clock  *workerClock

	// Each has the reply to the one request of its sort that can be waiting.
	stdinReplies chan reply
	askReplies   chan reply
}

type reply struct {
	data []byte
	err  error
}

// serveOffer runs the job of an offer that the worker has accepted. freeSlot must be safe to call twice.
func (w *Worker) serveOffer(id string, freeSlot func()) {
	defer freeSlot()
	ctx, cancel := context.WithCancel(w.runs)
	defer cancel()

	j, err := w.openJob(id, cancel)
	if err != nil {
		return // the server's offer times out
	}
	defer j.link.close()
	stopWatchingLink := context.AfterFunc(j.link.alive, cancel)
	defer stopWatchingLink()
	stopWatchingWorker := context.AfterFunc(w.runs, func() {
		sleep(j.link.alive, endingTimeout)
		j.link.fail(errStopping)
	})
	defer stopWatchingWorker()

	outcome, err := j.run(ctx)
	end := ending{
		Status:     outcome.Status,
		ExitCode:   outcome.ExitCode,
		Truncated:  outcome.Truncated,
		PeakMemory: outcome.PeakMemory,
		Egress:     outcome.Egress,
		Trapped:    outcome.Trapped,
	}
	if err != nil {
		end.Fault, end.Retry = j.describeFault(ctx, err)
	}
	j.sendOutcome(outcome)
	freeSlot() // before the ending, after which the server may offer another run at once
	j.sendEnding(end)
}

// openJob opens the worker's end of a link, which tells the server that its offer is accepted.
func (w *Worker) openJob(id string, cancel context.CancelFunc) (*job, error) {
	clock := new(workerClock)
	onFlags := func(flags byte) {
		if flags&flagCancel != 0 {
			cancel()
		}
		if flags&flagTimeUp != 0 {
			clock.expire()
		}
	}
	l, err := listen(w.Conn, w.subjects().toWorker(id), w.subjects().toServer(id), onFlags)
	if err != nil {
		return nil, err
	}
	clock.link = l
	l.signal(0)
	go l.keepAlive()
	return &job{
		worker:       w,
		link:         l,
		clock:        clock,
		stdinReplies: make(chan reply, 1),
		askReplies:   make(chan reply, 1),
	}, nil
}

// describeFault asks for a retry unless the code itself may have brought its container down.
func (j *job) describeFault(ctx context.Context, err error) (fault string, retry bool) {
	if j.worker.runs.Err() != nil {
		return errStopping.Error(), true
	}
	// The server puts these words in front again.
	fault = strings.TrimPrefix(err.Error(), fmt.Sprintf("%s %v: ", engineName, engines.ErrUnavailable))
	if ctx.Err() != nil || j.link.alive.Err() != nil {
		return fault, false
	}

	j.worker.Conn.Logger.Warn("a run failed", "cause", err)
	if !errors.Is(err, engines.ErrUnavailable) {
		return fault, true
	}
	healthy := j.worker.checkHealth()
	return fault, !healthy
}

func (j *job) run(ctx context.Context) (engines.Outcome, error) {
	o, err := j.receiveOrder()
	if err != nil {
		return engines.Outcome{}, err
	}
	if o.Within != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *o.Within)
		defer cancel()
	}

	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(o.Trace))
	ctx, span := otel.Tracer("agent.kernel.audit").Start(ctx, "worker", trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()
	outcome, err := j.runOrder(ctx, o)
	span.SetAttributes(attribute.String("mayfly.status", string(outcome.Status)))
	if err != nil {
		span.SetStatus(codes.Error, "no result")
	}
	return outcome, err
}

func (j *job) receiveOrder() (order, error) {
	k, text, err := j.link.receive(maxServerMessage)
	if err != nil {
		return order{}, err
	}
	var o order
	if k != kindJob || json.Unmarshal(text, &o) != nil {
		return order{}, errors.New("the worker cannot read the job")
	}
	return o, nil
}

func (j *job) runOrder(ctx context.Context, o order) (engines.Outcome, error) {
	content, release, err := j.receiveInputs(o.Inputs)
	if err != nil {
		return engines.Outcome{}, fmt.Errorf("the worker cannot keep the inputs: %w", err)
	}
	defer release()
	go j.routeReplies()
	return j.worker.Engine.Run(ctx, j.engineJob(o, content))
}

// engineJob makes a job of an order. The content is that of all its inputs, one after another.
func (j *job) engineJob(o order, content io.ReaderAt) engines.Job {
	job := engines.Job{
		Code:    string(o.Code),
		Limits:  o.Limits,
		Options: map[string]string{},
		Stdout:  outputWriter{link: j.link, kind: kindStdout},
		Stderr:  outputWriter{link: j.link, kind: kindStderr},
	}
	for name, value := range o.Options {
		job.Options[name] = string(value)
	}
	var offset int64
	for _, in := range o.Inputs {
		section := io.NewSectionReader(content, offset, in.Size)
		job.Inputs = append(job.Inputs, engines.Input{Name: in.Name, Size: in.Size, Content: section})
		offset += in.Size
	}
	if o.HasStdin {
		job.Stdin = &stdinReader{link: j.link, replies: j.stdinReplies}
	}
	if o.Answers {
		job.Ask = j.ask
	}
	if o.SharesClock {
		j.clock.left = o.Limits.Time
		job.Clock = j.clock
	}
	return job
}

// routeReplies passes each of the server's replies to the goroutine that waits for it, until the link ends.
func (j *job) routeReplies() {
	for {
		k, data, err := j.link.receive(maxServerMessage)
		if err != nil {
			return
		}
		switch k {
		case kindStdin:
			j.deliver(j.stdinReplies, reply{data: data})
		case kindRefusal:
			j.deliver(j.askReplies, reply{err: errors.New(string(data))})
		default:
			j.deliver(j.askReplies, reply{data: data})
		}
	}
}

func (j *job) deliver(replies chan<- reply, r reply) {
	select {
	case replies <- r:
	default:
		j.link.fail(errMalformed) // nothing asked for it
	}
}

// ask is the Ask of the engine's job.
func (j *job) ask(ctx context.Context, name string, request []byte) ([]byte, error) {
	// The reply to an earlier question may still be on its way, and must not be taken for this one's.
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	left := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}

	resume := j.clock.pause()
	defer resume()
	question := frame.Pack([]byte(name), request, strconv.AppendInt(nil, int64(left), 10))
	if err := j.link.send(kindAsk, question); err != nil {
		return nil, err
	}
	select {
	case r := <-j.askReplies:
		return r.data, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// sendOutcome sends the parts of an outcome that can be large. It ignores errors, because the ending then fails too.
func (j *job) sendOutcome(outcome engines.Outcome) {
	kinds := map[frame.Kind]kind{frame.Value: kindValue, frame.Error: kindError, frame.Display: kindDisplay}
	for frameKind, payload := range frame.Frames(outcome) {
		_ = j.link.send(kinds[frameKind], payload)
	}
	for _, file := range outcome.Files {
		_ = j.link.send(kindFile, []byte(file.Name))
		for piece := range slices.Chunk(file.Data, maxPiece) {
			_ = j.link.send(kindData, piece)
		}
	}
}

// sendEnding waits until the ending has arrived. If it cannot, the server takes the worker for lost.
func (j *job) sendEnding(end ending) {
	text, err := json.Marshal(end)
	if err != nil {
		return
	}
	if err := j.link.send(kindEnd, text); err != nil {
		return
	}
	j.link.flush()
}
