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
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// A reader turns lines into tasks.
type reader struct {
	sandbox     *mayfly.Sandbox
	in          *bufio.Reader
	commonFiles []mayfly.File
	longestLine int64

	pendingBytes *semaphore.Weighted // of the lines that have yet to run
	inOrder      chan *task          // every task
	toRun        chan *task          // those that are not refused at once
	lastSteps    map[notebook]chan struct{}
}

type notebook struct {
	user string
	name string
}

func newReader(b Batch, in io.Reader) *reader {
	longest := longestLine(b.Limits)
	return &reader{
		sandbox:      b.Sandbox,
		in:           bufio.NewReaderSize(in, bufferBytes),
		commonFiles:  b.Files,
		longestLine:  longest,
		pendingBytes: semaphore.NewWeighted(longest),
		inOrder:      make(chan *task, linesAhead*b.Workers),
		toRun:        make(chan *task, linesAhead*b.Workers),
		lastSteps:    map[notebook]chan struct{}{},
	}
}

// longestLine is the length of the longest request that is within the limits, unless it is mostly escapes.
func longestLine(limits mayfly.LimitsConfig) int64 {
	const otherFields = 1 << 20
	escapedTexts := 2 * (limits.Code + limits.Stdin)
	filesInBase64 := limits.InputBytes / 3 * 4
	return escapedTexts + filesInBase64 + otherFields
}

func (r *reader) readAll(ctx context.Context) error {
	defer close(r.inOrder)
	defer close(r.toRun)
	for number := 1; ; number++ {
		line, tooLong, err := r.readLine()
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return fmt.Errorf("reading line %d: %w", number, err)
		}
		if tooLong || len(bytes.TrimSpace(line)) > 0 {
			if err := r.queue(ctx, number, line, tooLong); err != nil {
				return err
			}
		}
		if atEnd {
			return nil
		}
	}
}

// readLine keeps nothing of a line that is too long.
func (r *reader) readLine() (line []byte, tooLong bool, err error) {
	for {
		part, err := r.in.ReadSlice('\n')
		if int64(len(line)+len(part)) > r.longestLine {
			tooLong = true
			line = nil
		}
		if !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

func (r *reader) queue(ctx context.Context, number int, line []byte, tooLong bool) error {
	t := &task{
		number: number,
		log:    web.NewLog(r.sandbox, "batch", "", "batch_line", number),
		read:   time.Now(),
		bytes:  int64(len(line)),
		answer: make(chan any, 1),
	}
	select {
	case r.inOrder <- t:
	case <-ctx.Done():
		return ctx.Err()
	}

	if tooLong {
		err := fmt.Errorf("%w: it is longer than %s", mayfly.ErrInvalidRequest, settings.Size(r.longestLine))
		t.answer <- t.refuse(ctx, err)
		return nil
	}
	request, err := mayfly.DecodeLocalRequest(line)
	if err != nil {
		t.answer <- t.refuse(ctx, err)
		return nil
	}
	request.Files = r.withCommonFiles(request.Files)
	t.request = request

	if err := r.pendingBytes.Acquire(ctx, t.bytes); err != nil {
		return err
	}
	if request.Notebook != "" {
		key := notebook{user: cmp.Or(request.User, mayfly.LocalUser), name: request.Notebook}
		t.previous = r.lastSteps[key]
		t.done = make(chan struct{})
		r.lastSteps[key] = t.done
	}
	r.toRun <- t
	return nil
}

func (r *reader) withCommonFiles(own []mayfly.File) []mayfly.File {
	all := own
	for _, common := range r.commonFiles {
		sameName := func(file mayfly.File) bool {
			return cmp.Or(file.Name, path.Base(file.Path)) == common.Name
		}
		if !slices.ContainsFunc(own, sameName) {
			common.KeepEdits = true // the line did not ask for it again, so it must not undo a notebook's edits
			all = append(all, common)
		}
	}
	return all
}
