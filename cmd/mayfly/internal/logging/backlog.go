package logging

import (
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	// maxBacklog is the most bytes of lines that wait for their reader. It is some seconds of a busy server's.
	maxBacklog = 4 << 20

	// writeInterval is the least time between two writes, so that the lines of a busy server share one.
	writeInterval = 10 * time.Millisecond

	// closePatience is how long an exit waits for the reader to take the last lines.
	closePatience = 2 * time.Second
)

// NewInBackground is [New] for a server, whose runs must not wait for whatever reads its log. A program that starts
// mayfly often reads only the first line, and leaves the pipe to fill. Past a limit, lines are dropped and counted.
//
// The function that it returns writes what is left.
func NewInBackground(config mayfly.LogConfig, out io.Writer) (logger *slog.Logger, flush func()) {
	b := &backlog{
		out:    out,
		losses: New(mayfly.LogConfig{Format: config.Format}, out),
		added:  make(chan struct{}, 1),
		ending: make(chan struct{}),
		ended:  make(chan struct{}),
	}
	go b.writeUntilClosed()
	return New(config, b), sync.OnceFunc(b.close)
}

// A backlog holds lines until its goroutine has written them.
type backlog struct {
	out    io.Writer
	losses *slog.Logger // writes straight to out, at any level

	added  chan struct{} // has a value when there may be lines to write
	ending chan struct{}
	ended  chan struct{}

	mutex   sync.Mutex
	lines   []byte
	dropped int
}

// Write takes one whole line, which is how slog's handlers write.
func (b *backlog) Write(line []byte) (int, error) {
	b.mutex.Lock()
	if len(b.lines)+len(line) > maxBacklog {
		b.dropped++
	} else {
		b.lines = append(b.lines, line...)
	}
	b.mutex.Unlock()

	select {
	case b.added <- struct{}{}:
	default:
	}
	return len(line), nil
}

func (b *backlog) writeUntilClosed() {
	defer close(b.ended)
	for {
		select {
		case <-b.added:
			b.writeAll()
			time.Sleep(writeInterval)
		case <-b.ending:
			b.writeAll()
			return
		}
	}
}

func (b *backlog) writeAll() {
	b.mutex.Lock()
	lines, dropped := b.lines, b.dropped
	b.lines = nil
	b.dropped = 0
	b.mutex.Unlock()

	if len(lines) > 0 {
		_, _ = b.out.Write(lines) // there is nowhere else to tell of a failure
	}
	if dropped > 0 {
		b.losses.Warn("lines of the log were dropped, because its reader fell behind", "lines", dropped)
	}
}

func (b *backlog) close() {
	close(b.ending)
	select {
	case <-b.ended:
	case <-time.After(closePatience):
	}
}
