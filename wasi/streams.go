package wasi

import (
	"cmp"
	"context"
	"io"
)

type stream struct {
	io.Reader
	io.Writer
}

func readOnly(r io.Reader) stream { return stream{Reader: r, Writer: io.Discard} }

// writeOnly discards what is written if w is nil.
func writeOnly(w io.Writer) stream { return stream{Reader: empty{}, Writer: cmp.Or(w, io.Discard)} }

type empty struct{}

func (empty) Read([]byte) (int, error) { return 0, io.EOF }

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// A waitingReader stops waiting for its source when the run ends.
type waitingReader struct {
	ctx    context.Context
	source io.Reader
}

func (r *waitingReader) Read(p []byte) (int, error) {
	if r.source == nil {
		return 0, io.EOF
	}

	// A read that outlives the run must not write to the guest's memory, so it has a buffer of its own.
	buffer := make([]byte, len(p))
	done := make(chan struct{})
	var n int
	var err error
	go func() {
		defer close(done)
		n, err = io.ReadAtLeast(r.source, buffer, min(1, len(buffer)))
	}()

	select {
	case <-done:
		return copy(p, buffer[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
