package wasm

import (
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"
)

// A snapshot is the memory of a booted interpreter.
type snapshot struct {
	start int // below it is the stack, which is empty between calls
	size  int
	image []byte // the memory from start on

	file  *os.File     // the image, if the system can map it copy-on-write
	pages *pageMap     // nil unless the system can say which pages a guest wrote
	spare chan *memory // wiped, and so the same as a new mapping of the file
}

// newSnapshot takes the memory from start on.
func newSnapshot(start int, image []byte) *snapshot {
	shared, err := shareSnapshot(start, bytes.NewReader(image))
	if err != nil {
		return privateSnapshot(start, image)
	}
	return shared
}

// readSnapshot is newSnapshot for an image in a file. Where it can be shared, it never passes through Go's heap.
func readSnapshot(start int, content io.Reader) (*snapshot, error) {
	shared, err := shareSnapshot(start, content)
	if !errors.Is(err, errCannotShare) {
		return shared, err
	}
	image, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	return privateSnapshot(start, image), nil
}

// errCannotShare means that the system has no files in memory. Nothing of the image has been read.
var errCannotShare = errors.New("a snapshot cannot be shared")

// privateSnapshot returns one that each run copies.
func privateSnapshot(start int, image []byte) *snapshot {
	return &snapshot{
		start: start,
		size:  start + len(image),
		image: image,
		spare: make(chan *memory, runtime.GOMAXPROCS(0)),
	}
}

// restore returns a private copy that can grow to the limit.
func (s *snapshot) restore(limit int) (*memory, error) {
	select {
	case m := <-s.spare:
		if limit <= len(m.reserved) {
			return &memory{reserved: m.reserved, limit: limit}, nil
		}
		m.unmap()
	default:
	}

	m, err := reserve(limit)
	if err != nil {
		return nil, err
	}
	if s.file == nil {
		copy(m.reserved[s.start:], s.image)
		return m, nil
	}
	if err := s.mapOver(m); err != nil {
		m.unmap()
		return nil, err
	}
	return m, nil
}

// recycle takes a memory whose instance is closed, and reports whether it kept it.
func (s *snapshot) recycle(m *memory) bool {
	if len(s.spare) == cap(s.spare) || !s.wipe(m) {
		return false
	}
	select {
	case s.spare <- m:
		return true
	default:
		return false
	}
}

func (s *snapshot) close() error {
	close(s.spare)
	for m := range s.spare {
		m.unmap()
	}
	if s.file == nil {
		return nil
	}
	return errors.Join(s.unshare(), s.file.Close())
}
