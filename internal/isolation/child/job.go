package child

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
)

// A job is the child's end of one order.
type job struct {
	parent *parent
	order  link.Order
	inputs []engines.Input
	cache  *columnCache
	memory engines.MemoryUse
	tables *tablehost.Session

	gauge func() int64
	fault error // of this process, which has ended the job
}

func newJob(conn *link.Conn, mapped *mappings, order link.Order, end func()) *job {
	j := &job{parent: &parent{conn: conn, endJob: end}, order: order}
	for _, input := range order.Inputs {
		content := j.parent.input(input.Name)
		j.inputs = append(j.inputs, engines.Input{Name: input.Name, Size: input.Size, Content: content})
	}
	j.cache = &columnCache{parent: j.parent, mappings: mapped}
	j.tables = tablehost.NewSession(tablehost.Args{
		Inputs:      j.inputs,
		Cache:       j.cache.get,
		MemoryLimit: order.Limits.Memory,
		Memory:      &j.memory,
		OnPanic:     j.reportPanic,
	})
	return j
}

// close frees what the job had, once the parent has its ending.
func (j *job) close() {
	j.parent.endJob()
	j.parent.closeInputs()
	j.cache.mappings.endJob()
}

// parentsClock leaves the time limit to the parent, which stops the job.
type parentsClock struct{}

func (parentsClock) WithLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return ctx, func() {}
}

func (j *job) run(ctx context.Context, engine engines.Engine) {
	engineJob := engines.Job{
		Code:    j.order.Code,
		Inputs:  j.inputs,
		Limits:  j.order.Limits,
		Options: j.order.Options,
		Stdout:  output{conn: j.parent.conn, kind: link.KindStdout},
		Stderr:  output{conn: j.parent.conn, kind: link.KindStderr},
		Clock:   parentsClock{},
		Gauge:   func(read func() int64) { j.gauge = read },
		Memory:  &j.memory,
	}
	if j.order.HasStdin {
		engineJob.Stdin = &stdin{parent: j.parent}
	}
	if j.order.Answers {
		engineJob.Ask = j.ask
	}

	outcome, err := engine.Run(ctx, engineJob)
	if panicked, ok := errors.AsType[*engines.PanicError](err); ok {
		j.reportPanic(err, panicked.Stack)
	}
	outcome.PeakMemory += j.tables.Peak()
	j.finish(outcome, errors.Join(j.fault, err))
}

// ask answers questions about tables in this process, and passes on the rest.
func (j *job) ask(ctx context.Context, name string, request []byte) ([]byte, error) {
	if tablehost.Answers(name) {
		return j.askTables(ctx, name, request)
	}

	var held int64
	if j.order.Gauged {
		held = j.gauge() + j.memory.Host.Load()
	}
	header := binary.LittleEndian.AppendUint64(nil, uint64(held))
	header = binary.LittleEndian.AppendUint16(header, uint16(len(name)))
	return j.parent.requestBytes(link.KindAsk, header, []byte(name), request)
}

func (j *job) askTables(ctx context.Context, name string, request []byte) ([]byte, error) {
	answer, err := j.tables.Answer(ctx, name, request)
	fault, isFault := errors.AsType[*guest.Fault](err)
	if !isFault {
		return answer, err
	}
	if fault.Stack != nil {
		j.reportPanic(fault, fault.Stack)
	}
	if ctx.Err() == nil {
		j.fault = fault
		j.parent.endJob()
	}
	return nil, errStopped
}

func (j *job) reportPanic(cause error, stack []byte) {
	report := fmt.Appendf(nil, "%v\n%s", cause, stack)
	_ = j.parent.conn.Send(link.KindPanic, report[:min(len(report), link.Piece)]) // The ending would fail too.
}

// finish sends the outcome and the ending. If that fails, the channel is closed, which its next receive will find.
func (j *job) finish(outcome engines.Outcome, fault error) {
	j.cache.awaitWriting()
	j.parent.refuseRequests()

	conn := j.parent.conn
	ending := link.Ending{Ending: frame.EndingOf(outcome)}
	if fault != nil {
		ending.Fault = fmt.Sprintf("%.1000s", fault)
	}
	for kind, payload := range frame.Frames(outcome) {
		conn.Queue(link.KindFrame, []byte{byte(kind)}, payload)
	}
	for _, file := range outcome.Files {
		conn.Queue(link.KindFileName, []byte(file.Name))
		for piece := range slices.Chunk(file.Data, link.Piece) {
			conn.Queue(link.KindFileData, piece)
		}
	}
	_ = sendJSON(conn, link.KindEnding, ending)
}

// An output is stdout or stderr.
type output struct {
	conn *link.Conn
	kind link.Kind
}

func (o output) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, link.Piece) {
		o.conn.SendSoon(o.kind, piece)
	}
	return len(p), nil
}
