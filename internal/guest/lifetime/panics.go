package lifetime

import (
	"context"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A panicGuard catches the host's panics during one run.
//
// It wraps each thing that the job holds, because a recover around the whole run would
// miss two kinds. wazero catches a panic under a call from the guest, and reports it as
// it does a trap. And engines read stdin on other goroutines, where one ends the process.
type panicGuard struct {
	endRun context.CancelFunc
	first  atomic.Pointer[engines.PanicError]
}

// catch must be deferred. It turns a panic into *err, and ends the run.
func (g *panicGuard) catch(err *error) {
	value := recover()
	if value == nil {
		return
	}
	panicked := &engines.PanicError{Value: value, Stack: debug.Stack()}
	g.first.CompareAndSwap(nil, panicked)
	g.endRun()

	// The guest may be shown this error, so it says nothing of the panic.
	*err = context.Canceled
}

func (g *panicGuard) run(ctx context.Context, job engines.Job, run RunFunc) (_ engines.Outcome, err error) {
	defer g.catch(&err)
	return run(ctx, g.wrap(job))
}

// wrap returns a job that does the same, and never panics.
func (g *panicGuard) wrap(job engines.Job) engines.Job {
	if job.Stdin != nil {
		job.Stdin = guardedReader{guard: g, reader: job.Stdin}
	}
	if job.Stdout != nil {
		job.Stdout = guardedWriter{guard: g, writer: job.Stdout}
	}
	if job.Stderr != nil {
		job.Stderr = guardedWriter{guard: g, writer: job.Stderr}
	}
	if ask := job.Ask; ask != nil {
		job.Ask = func(ctx context.Context, name string, request []byte) (_ []byte, err error) {
			defer g.catch(&err)
			return ask(ctx, name, request)
		}
	}

	job.Inputs = slices.Clone(job.Inputs)
	for i, input := range job.Inputs {
		// A file does not panic, and an engine that can see it is one may link it and copy nothing.
		if _, isFile := input.Content.(*os.File); !isFile {
			job.Inputs[i].Content = guardedReaderAt{guard: g, reader: input.Content}
		}
	}
	return job
}

type guardedReader struct {
	guard  *panicGuard
	reader io.Reader
}

func (r guardedReader) Read(p []byte) (_ int, err error) {
	defer r.guard.catch(&err)
	return r.reader.Read(p)
}

type guardedReaderAt struct {
	guard  *panicGuard
	reader io.ReaderAt
}

func (r guardedReaderAt) ReadAt(p []byte, offset int64) (_ int, err error) {
	defer r.guard.catch(&err)
	return r.reader.ReadAt(p, offset)
}

type guardedWriter struct {
	guard  *panicGuard
	writer io.Writer
}

func (w guardedWriter) Write(p []byte) (_ int, err error) {
	defer w.guard.catch(&err)
	return w.writer.Write(p)
}
