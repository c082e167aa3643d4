package isolation

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfile"
)

// These bound what a child sends, in bytes.
const (
	never       = -1
	maxSmall    = 16 << 10 // a name, or a little JSON
	maxQuestion = 256      // the name of a guest's question
)

// maxPayload returns the most bytes that a child's message may have, in an exchange that ends with the last kind.
func (c *call) maxPayload(kind, last link.Kind) int64 {
	limits := c.job.Limits
	switch kind {
	case link.KindStdout, link.KindStderr, link.KindFileData, link.KindPanic:
		return link.Piece
	case link.KindStdin, link.KindKept:
		return 0
	case link.KindInput, link.KindFind, link.KindKeep, link.KindFileName:
		return maxSmall
	case link.KindAsk:
		return link.AskHeader + maxQuestion + engines.MaxRequest
	case link.KindFrame:
		return max(limits.DisplayBytes, 2*limits.Value) + maxSmall
	}
	switch {
	case kind != last:
		return never
	case kind == link.KindTableReply:
		return maxSurvey + limits.Memory
	default:
		return maxSmall
	}
}

// handle acts on one of the child's messages. Its error ends the child.
func (c *call) handle(ctx context.Context, kind link.Kind, payload []byte) error {
	switch kind {
	case link.KindStdout:
		frame.WriteOutput(c.job.Stdout, payload)
	case link.KindStderr:
		frame.WriteOutput(c.job.Stderr, payload)
	case link.KindFrame:
		return c.takeFrame(ctx, payload)
	case link.KindFileName:
		c.files.Begin(string(payload))
	case link.KindFileData:
		c.files.Add(payload)
	case link.KindKept:
		c.keepDraft()
	case link.KindPanic:
		c.logPanic(ctx, payload)
	default:
		return c.reply(ctx, kind, payload)
	}
	return nil
}

// reply answers a request, unless the job is to end.
func (c *call) reply(ctx context.Context, kind link.Kind, payload []byte) error {
	if ctx.Err() != nil {
		return c.channel.Send(link.KindStopped)
	}
	switch kind {
	case link.KindAsk:
		return c.ask(ctx, payload)
	case link.KindStdin:
		return c.sendStdin(ctx)
	case link.KindInput:
		return c.sendInput(string(payload))
	case link.KindFind:
		return c.sendCached(payload)
	default:
		return c.sendDraft(payload)
	}
}

func malformed(what string) error { return fmt.Errorf("%w: %s", link.ErrMalformed, what) }

func (c *call) takeFrame(ctx context.Context, payload []byte) error {
	ofAnOutcome := []frame.Kind{frame.Value, frame.Error, frame.Display}
	if len(payload) == 0 || !slices.Contains(ofAnOutcome, frame.Kind(payload[0])) {
		return malformed("a frame that is no part of an outcome")
	}
	_, err := c.frames.Accept(ctx, frame.Kind(payload[0]), payload[1:])
	return err
}

// logPanic logs only a job's first.
func (c *call) logPanic(ctx context.Context, report []byte) {
	if c.panicked {
		return
	}
	c.panicked = true
	logger := c.child.engine.pool.options.Logger
	logger.ErrorContext(ctx, "a process for wasm panicked", "stack", string(report[:min(len(report), maxSmall)]))
}

// ask passes one of the guest's questions to the job's Ask.
func (c *call) ask(ctx context.Context, payload []byte) error {
	if len(payload) < link.AskHeader || c.job.Ask == nil {
		return malformed("a question that no guest can ask")
	}
	gauge := int64(binary.LittleEndian.Uint64(payload))
	nameSize := int(binary.LittleEndian.Uint16(payload[8:]))
	rest := payload[link.AskHeader:]
	if nameSize > min(maxQuestion, len(rest)) || len(rest)-nameSize > engines.MaxRequest {
		return malformed("a question that is too long")
	}
	c.gauge = max(0, min(gauge, c.job.Limits.Memory))

	answer, err := c.job.Ask(ctx, string(rest[:nameSize]), rest[nameSize:])
	switch {
	case ctx.Err() != nil:
		// The guest must not go on, as it might if the stop came only by the control socket.
		return c.channel.Send(link.KindStopped)
	case err != nil:
		return c.channel.Send(link.KindRefusal, []byte(err.Error()))
	default:
		return c.channel.Send(link.KindAnswer, answer)
	}
}

// sendStdin leaves a read that is blocked when the job ends to finish.
func (c *call) sendStdin(ctx context.Context) error {
	if c.job.Stdin == nil {
		return malformed("a read of stdin, where there is none")
	}
	const pieceSize = 32 << 10
	piece := make([]byte, pieceSize)
	var n int
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		n, err = io.ReadAtLeast(c.job.Stdin, piece, 1)
	}()

	select {
	case <-ctx.Done():
		return c.channel.Send(link.KindStopped)
	case <-done:
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return c.channel.Send(link.KindRefusal, []byte(err.Error()))
	}
	return c.channel.Send(link.KindAnswer, piece[:n])
}

// findInput takes only the exact name of one of the job's own.
func (c *call) findInput(name string) (engines.Input, error) {
	i := slices.IndexFunc(c.job.Inputs, func(input engines.Input) bool { return input.Name == name })
	if i < 0 {
		return engines.Input{}, malformed("the name of a file that is not the run's")
	}
	return c.job.Inputs[i], nil
}

// sendInput gives the child a file through which it can read one input, and do nothing else.
func (c *call) sendInput(name string) error {
	input, err := c.findInput(name)
	if err != nil {
		return err
	}
	if c.opened[name] {
		return malformed("a second request for one file")
	}
	if c.opened == nil {
		c.opened = map[string]bool{}
	}
	c.opened[name] = true

	if file, ok := input.Content.(*os.File); ok && isOnlyForReading(file, input.Size) {
		return c.sendFile(file)
	}
	copied, err := memfile.Copy("mayfly-input", io.NewSectionReader(input.Content, 0, input.Size))
	if err != nil {
		return c.fail(fmt.Errorf("the input %q: %w", name, err))
	}
	defer copied.Close()
	return c.sendFile(copied)
}

// isOnlyForReading is false if the file could be written through, or has more in it than the input.
func isOnlyForReading(file *os.File, size int64) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > size {
		return false
	}
	flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_ACCMODE == unix.O_RDONLY
}

// sendFile takes nil if there is none.
func (c *call) sendFile(file *os.File) error {
	if file == nil {
		return c.channel.SendValue(link.KindFile, false)
	}
	return c.channel.SendValue(link.KindFile, true, file)
}

// fail answers a request by ending the job, for a fault of this process.
func (c *call) fail(cause error) error {
	c.fault = cause
	return c.channel.Send(link.KindStopped)
}
