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
	err    error
}

var errOverflow = errors.New("stdin is over its limit")

// NewInput returns the text followed by the source, which may be nil.
func NewInput(text string, source io.Reader, limit int64) *Input {
	return &Input{limit: limit, data: []byte(text), source: source, err: io.EOF}
}

// Overflowed reports whether a reader met the limit, and so got an error.
func (in *Input) Overflowed() bool { return in != nil && in.overflow.Load() }

// Reader reads from the start. A nil Input has a nil one.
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
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.offset == len(r.data) && r.source != nil && len(p) > 0 {
		r.data = slices.Grow(r.data, len(p))
		n, err := io.ReadAtLeast(r.source, r.data[r.offset:r.offset+len(p)], 1)
		if int64(r.offset+n) > r.limit {
			r.overflow.Store(true)
			n, err = 0, errOverflow
		}
		if r.data = r.data[:r.offset+n]; err != nil {
			r.source, r.err = nil, err
		}
	}
	if r.offset == len(r.data) && len(p) > 0 {
		return 0, r.err
	}
	n := copy(p, r.data[r.offset:])
	r.offset += n
	return n, nil
}
