package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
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

const (
	// inMemory is the most bytes of inputs that are not put on disk.
	inMemory = 1 << 20
	// maxOrder is the most that a guest's 32-bit frames could take of anything that a server sends.
	maxOrder = math.MaxUint32
)

// A job is the worker's end of one run.
type job struct {
	worker  *Worker
	link    *link
	stdin   chan reply
	replies chan reply
}

type reply struct {
	data []byte
	err  error
}

// serveOffer sees through a run for which there is room, and frees that.
func (w *Worker) serveOffer(id string, free func()) {
	defer free()
	ctx, cancel := context.WithCancel(w.runs)
	defer cancel()
	s := subjects(w.Conn.Name)
	l, err := listen(w.Conn, s.toWorker(id), s.toServer(id), cancel)
	if err != nil {
		return
	}
	defer l.close()
	defer context.AfterFunc(l.alive, cancel)()
	defer context.AfterFunc(w.runs, func() { pause(l.alive, lastWords); l.fail(errStopping) })()
	l.signal(0)
	go l.keepUp()

	j := &job{worker: w, link: l, stdin: make(chan reply, 1), replies: make(chan reply, 1)}
	o, err := j.run(ctx)
	end := ending{Status: o.Status, ExitCode: o.ExitCode, Truncated: o.Truncated, PeakMemory: o.PeakMemory, Egress: o.Egress}
	if err != nil {
		end.Fault, end.Retry = j.blame(ctx, err)
	}
	j.report(o)
	free() // before the server can send another
	if text, err := json.Marshal(end); err == nil && l.send(kindEnd, text) == nil {
		l.flush()
	}
}

// blame does not have a run tried again if the code itself may have brought its container down.
func (j *job) blame(ctx context.Context, err error) (fault string, retry bool) {
	if j.worker.runs.Err() != nil {
		return errStopping.Error(), true
	} else if ctx.Err() == nil && j.link.alive.Err() == nil {
		slog.Warn("a run failed", "cause", err)
		retry = !errors.Is(err, engines.ErrUnavailable) || !j.worker.examine()
	}
	return strings.TrimPrefix(err.Error(), fmt.Sprintf("%s %v: ", name, engines.ErrUnavailable)), retry
}

func (j *job) run(ctx context.Context) (outcome engines.Outcome, err error) {
	var o order
	if k, text, err := j.link.receive(maxOrder); err != nil {
		return outcome, err
	} else if k != kindJob || json.Unmarshal(text, &o) != nil {
		return outcome, errors.New("the worker cannot read the job")
	}
	if o.Within != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *o.Within)
		defer cancel()
	}
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(o.Trace))
	ctx, span := otel.Tracer("agent.kernel.audit").Start(ctx, "worker", trace.WithSpanKind(trace.SpanKindServer))
	defer func() {
		if span.SetAttributes(attribute.String("mayfly.status", string(outcome.Status))); err != nil {
			span.SetStatus(codes.Error, "no result")
		}
		span.End()
	}()

	content, done, err := j.receiveInputs(o.Inputs)
	if err != nil {
		return outcome, fmt.Errorf("the worker cannot keep the inputs: %w", err)
	}
	defer done()
	go j.takeReplies()
	return j.worker.Engine.Run(ctx, j.assemble(o, content))
}

func (j *job) assemble(o order, content io.ReaderAt) engines.Job {
	job := engines.Job{
		Code: string(o.Code), Limits: o.Limits, Options: map[string]string{},
		Stdout: output{j.link, kindStdout}, Stderr: output{j.link, kindStderr},
	}
	for name, value := range o.Options {
		job.Options[name] = string(value)
	}
	var offset int64
	for _, in := range o.Inputs {
		job.Inputs = append(job.Inputs, engines.Input{Name: in.Name, Size: in.Size, Content: io.NewSectionReader(content, offset, in.Size)})
		offset += in.Size
	}
	if o.HasStdin {
		job.Stdin = &stdinReader{job: j}
	}
	if o.Answers {
		job.Ask = j.ask
	}
	return job
}

// receiveInputs keeps large ones in a file with no name, so that no crash leaves them behind.
func (j *job) receiveInputs(inputs []input) (content io.ReaderAt, done func(), err error) {
	var size int64
	for _, in := range inputs {
		size += in.Size
	}
	if size <= inMemory {
		var all bytes.Buffer
		err := j.copyInputs(&all, size)
		return bytes.NewReader(all.Bytes()), func() {}, err
	}
	file, err := os.CreateTemp(j.worker.Dir, "inputs-")
	if err != nil {
		return nil, nil, err
	} else if err := errors.Join(os.Remove(file.Name()), j.copyInputs(file, size)); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, func() { _ = file.Close() }, nil
}

func (j *job) copyInputs(w io.Writer, size int64) error {
	for size > 0 {
		k, piece, err := j.link.receive(size)
		if err != nil {
			return err
		} else if k != kindInput {
			return errMalformed
		} else if _, err := w.Write(piece); err != nil {
			return err
		}
		size -= int64(len(piece))
	}
	return nil
}

// takeReplies passes on what the engine has asked for, one of each sort at a time.
func (j *job) takeReplies() {
	for {
		k, data, err := j.link.receive(maxOrder)
		r, to := reply{data: data}, j.replies
		switch {
		case err != nil:
			return
		case k == kindStdin:
			to = j.stdin
		case k == kindRefusal:
			r = reply{err: errors.New(string(data))}
		}
		select {
		case to <- r:
		default:
			j.link.fail(errMalformed)
		}
	}
}

func (j *job) ask(ctx context.Context, name string, request []byte) ([]byte, error) {
	left := time.Duration(math.MaxInt64)
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	if ctx.Err() != nil { // the reply to an earlier one may be on its way
		return nil, ctx.Err()
	} else if err := j.link.send(kindAsk, frame.Pack([]byte(name), request, strconv.AppendInt(nil, int64(left), 10))); err != nil {
		return nil, err
	}
	select {
	case r := <-j.replies:
		return r.data, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// report sends the parts of an outcome that can be large. If that fails, so will the ending.
func (j *job) report(o engines.Outcome) {
	if v := o.Value; v != nil {
		_ = j.link.send(kindValue, frame.Pack([]byte(v.Text), v.JSON, nil))
	}
	if e := o.Exception; e != nil {
		_ = j.link.send(kindError, frame.Pack([]byte(e.Type), []byte(e.Message), []byte(strconv.Itoa(e.Line)), []byte(e.Traceback), nil))
	}
	for _, d := range o.Displays {
		_ = j.link.send(kindDisplay, frame.Pack([]byte(d.MIME), d.Data))
	}
	for _, f := range o.Files {
		_ = j.link.send(kindFile, []byte(f.Name))
		for piece := range slices.Chunk(f.Data, maxPiece) {
			_ = j.link.send(kindData, piece)
		}
	}
}

type output struct {
	link *link
	kind kind
}

func (o output) Write(p []byte) (int, error) {
	if err := o.link.send(o.kind, bytes.Clone(p)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// A stdinReader asks the server for each piece, so that it reads no more than an engine would.
type stdinReader struct {
	*job
	held  []byte
	ended bool
}

func (s *stdinReader) Read(p []byte) (int, error) {
	if len(s.held) == 0 && !s.ended && s.link.send(kindStdin, nil) == nil {
		select {
		case r := <-s.stdin:
			s.held = r.data
		case <-s.link.alive.Done():
		}
	}
	if s.ended = len(s.held) == 0; s.ended {
		return 0, io.EOF
	}
	n := copy(p, s.held)
	s.held = s.held[n:]
	return n, nil
}
