// Package batch answers JSON Lines of requests, several at a time and in order.
package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// ahead is how many lines for each worker may be done or waiting behind a slow one.
const ahead = 16

// A Batch is how to answer.
type Batch struct {
	Sandbox  *mayfly.Sandbox
	Limits   mayfly.LimitsConfig
	Workers  int
	Files    []mayfly.File             // for every request that has no file of the same name
	Encode   func(any) ([]byte, error) // makes a line
	Progress func(answered int)        // may be nil
}

type task struct {
	number      int
	request     mayfly.Request
	weight      int64
	answer      chan any
	after, done chan struct{} // for a step of a notebook: the one before it, and itself
}

// Run returns once every line has its answer. A Read that is blocked when it fails is
// left to finish.
func (b Batch) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The longest request that is within the limits, unless it is mostly escapes.
	longest := 2*(b.Limits.Code+b.Limits.Stdin) + b.Limits.InputBytes/3*4 + 1<<20
	r := reader{
		Batch: b, longest: longest, held: semaphore.NewWeighted(longest),
		lastSteps: map[[2]string]chan struct{}{},
		inOrder:   make(chan *task, ahead*b.Workers), work: make(chan *task, ahead*b.Workers),
	}
	for range b.Workers {
		go func() {
			for t := range r.work {
				if t.after != nil {
					<-t.after
				}
				if t.answer <- b.answer(ctx, t); t.done != nil {
					close(t.done)
				}
				t.request = mayfly.Request{}
				r.held.Release(t.weight)
			}
		}()
	}
	var readErr error
	go func() {
		defer close(r.inOrder)
		defer close(r.work)
		readErr = r.read(ctx, bufio.NewReaderSize(in, 64<<10))
	}()
	if err := b.write(ctx, r.inOrder, bufio.NewWriterSize(out, 64<<10)); err != nil {
		return err
	}
	return readErr
}

func (b Batch) answer(ctx context.Context, t *task) any {
	result, err := b.Sandbox.Run(ctx, t.request)
	if err != nil {
		return refusal(t.number, err)
	}
	return result
}

func refusal(line int, err error) any {
	status, kind := mayfly.Status("invalid"), "InvalidRequest"
	if !errors.Is(err, mayfly.ErrInvalidRequest) {
		status, kind = mayfly.StatusUnavailable, "HostFault"
	}
	return struct {
		Status mayfly.Status `json:"status"`
		Error  mayfly.Error  `json:"error"`
	}{status, mayfly.Error{Type: kind, Message: fmt.Sprintf("line %d: %v", line, err)}}
}

func (b Batch) write(ctx context.Context, inOrder <-chan *task, out *bufio.Writer) error {
	for answered := 1; ; answered++ {
		t, err := await(ctx, inOrder, out)
		if err != nil || t == nil {
			return errors.Join(err, out.Flush())
		}
		answer, err := await(ctx, t.answer, out)
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		line, err := b.Encode(answer)
		if err != nil {
			return err
		} else if _, err := out.Write(line); err != nil {
			return err
		}
		if b.Progress != nil {
			b.Progress(answered)
		}
	}
}

// await flushes before it waits: the next line may depend on the last answer.
func await[T any](ctx context.Context, from <-chan T, out *bufio.Writer) (value T, err error) {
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

type reader struct {
	Batch
	longest       int64
	held          *semaphore.Weighted // bytes of lines that have yet to run
	inOrder, work chan *task
	lastSteps     map[[2]string]chan struct{} // by user and notebook
}

func (r reader) read(ctx context.Context, in *bufio.Reader) error {
	for number := 1; ; number++ {
		line, whole, err := r.line(in)
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("reading line %d: %w", number, err)
		}
		if !whole || len(bytes.TrimSpace(line)) > 0 {
			if err := r.queue(ctx, number, line, whole); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

// line keeps nothing of a line that is too long.
func (r reader) line(in *bufio.Reader) (line []byte, whole bool, err error) {
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = in.ReadSlice('\n')
		if whole = whole && int64(len(line)+len(part)) <= r.longest; whole {
			line = append(line, part...)
		} else {
			line = nil
		}
	}
	return line, whole, err
}

func (r reader) queue(ctx context.Context, number int, line []byte, whole bool) (err error) {
	t := &task{number: number, weight: int64(len(line)), answer: make(chan any, 1)}
	select {
	case r.inOrder <- t:
	case <-ctx.Done():
		return ctx.Err()
	}
	if !whole {
		t.answer <- refusal(number, fmt.Errorf("%w: it is longer than %s", mayfly.ErrInvalidRequest, settings.Size(r.longest)))
		return nil
	}
	if t.request, err = mayfly.DecodeLocalRequest(line); err != nil {
		t.answer <- refusal(number, err)
		return nil
	}
	own := t.request.Files
	for _, common := range r.Files {
		if !slices.ContainsFunc(own, func(f mayfly.File) bool {
			return f.Name == common.Name || f.Name == "" && path.Base(f.Path) == common.Name
		}) {
			t.request.Files = append(t.request.Files, common)
		}
	}
	if err := r.held.Acquire(ctx, t.weight); err != nil {
		return err
	}
	if notebook := [2]string{cmp.Or(t.request.User, "local"), t.request.Notebook}; notebook[1] != "" {
		t.after, t.done = r.lastSteps[notebook], make(chan struct{})
		r.lastSteps[notebook] = t.done
	}
	r.work <- t
	return nil
}
