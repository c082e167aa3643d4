// Package batch answers JSON Lines of requests, several at a time and in order.
//
// One goroutine reads the lines, workers run them, and the caller's goroutine writes the answers.
package batch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	// linesAhead is how many lines for each worker may be done or waiting behind a slow one.
	linesAhead = 16

	bufferBytes = 64 << 10
)

// A Batch is how to answer.
type Batch struct {
	Sandbox  *mayfly.Sandbox
	Limits   mayfly.LimitsConfig
	Workers  int
	Files    []mayfly.File             // for every request that has no file of the same name
	Encode   func(any) ([]byte, error) // makes a line
	Progress func(answered int)        // may be nil
}

// A task is one line.
type task struct {
	number  int
	log     *web.Log
	read    time.Time
	request mayfly.Request
	bytes   int64
	answer  chan any

	// For a step of a notebook, these are closed when the step before it is done, and when it is itself.
	previous chan struct{}
	done     chan struct{}
}

// Run returns once every line has its answer. A Read that is blocked when it fails is left to finish.
func (b Batch) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	r := newReader(b, in)
	for range b.Workers {
		go b.work(ctx, r)
	}
	readErr := make(chan error, 1)
	go func() {
		readErr <- r.readAll(ctx)
	}()

	buffered := bufio.NewWriterSize(out, bufferBytes)
	if err := b.write(ctx, r.inOrder, buffered); err != nil {
		_ = buffered.Flush() // the first error says more
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return <-readErr
}

func (b Batch) work(ctx context.Context, r *reader) {
	for t := range r.toRun {
		if t.previous != nil {
			<-t.previous
		}
		t.answer <- b.answer(ctx, t)
		if t.done != nil {
			close(t.done)
		}
		t.request = mayfly.Request{} // its answer may wait long to be written
		r.pendingBytes.Release(t.bytes)
	}
}

func (b Batch) answer(ctx context.Context, t *task) any {
	result, err := t.log.Run(ctx, b.Sandbox, t.request, t.read)
	if err != nil {
		return t.refuse(ctx, err)
	}
	return result
}

// A refusal is the answer to a line that has no result.
type refusal struct {
	Status mayfly.Status `json:"status"`
	Error  mayfly.Error  `json:"error"`
}

// refuse logs the error, and returns the line's answer.
func (t *task) refuse(ctx context.Context, err error) refusal {
	t.log.Refuse(ctx, err)
	message := fmt.Sprintf("line %d: %v", t.number, err)
	if errors.Is(err, mayfly.ErrInvalidRequest) {
		return refusal{Status: "invalid", Error: mayfly.Error{Type: "InvalidRequest", Message: message}}
	}
	return refusal{Status: mayfly.StatusUnavailable, Error: mayfly.Error{Type: "HostFault", Message: message}}
}

func (b Batch) write(ctx context.Context, inOrder <-chan *task, out *bufio.Writer) error {
	for answered := 1; ; answered++ {
		t, err := receive(ctx, inOrder, out)
		if err != nil || t == nil {
			return err
		}
		answer, err := receive(ctx, t.answer, out)
		if err != nil {
			return err
		}
		line, err := b.Encode(answer)
		if err != nil {
			return err
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
		if b.Progress != nil {
			b.Progress(answered)
		}
	}
}

// receive flushes before it waits, because whoever writes the next line may first want the last answer.
func receive[T any](ctx context.Context, from <-chan T, out *bufio.Writer) (T, error) {
	var value T
	if len(from) == 0 {
		if err := out.Flush(); err != nil {
			return value, err
		}
	}
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err()
}
