package wasi

import (
	"context"
	"io"
)

type stream struct {
	io.Reader
	io.Writer
}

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
	var (
		own  = make([]byte, len(p)) // a read that outlives the run must not write to its memory
		done = make(chan struct{})
		n    int
		err  error
	)
	go func() {
		defer close(done)
		n, err = io.ReadAtLeast(r.source, own, min(1, len(own)))
	}()
	select {
	case <-done:
		return copy(p, own[:n]), err
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
