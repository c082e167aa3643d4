package capture

import (
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// An Input is a run's stdin. It keeps what has been read, so that a second attempt
// can read the same.
type Input struct {
	limit    int64
	overflow atomic.Bool

	mutex  sync.Mutex // held while the source is read
	data   []byte
	source io.Reader // nil once it has ended
	err    error     // what a reader gets after the data
}

var errOverflow = errors.New("stdin is over its limit")

// NewInput returns the text followed by the source, which may be nil.
func NewInput(text string, source io.Reader, limit int64) *Input {
	return &Input{limit: limit, data: []byte(text), source: source, err: io.EOF}
}

// Overflowed reports whether a reader met the limit, and so got an error.
func (in *Input) Overflowed() bool { return in != nil && in.overflow.Load() }

// Reader returns a reader that begins at the start. It is nil for a nil Input.
func (in *Input) Reader() io.Reader {
	if in == nil {
		return nil
	}
	return &inputReader{Input: in}
}

type inputReader struct {
	*Input
	offset int
}

func (r *inputReader) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()

	if r.offset == len(r.data) && r.source != nil {
		r.readSource(len(p))
	}
	if r.offset == len(r.data) {
		return 0, r.err
	}
	n := copy(p, r.data[r.offset:])
	r.offset += n
	return n, nil
}

// readSource adds up to size bytes to the data, or else records why the source has ended.
func (in *Input) readSource(size int) {
	start := len(in.data)
	in.data = slices.Grow(in.data, size)
	n, err := io.ReadAtLeast(in.source, in.data[start:start+size], 1)

	if int64(start+n) > in.limit {
		in.overflow.Store(true)
		err = errOverflow
	}
	if err != nil {
		in.source = nil
		in.err = err
		return
	}
	in.data = in.data[:start+n]
}
