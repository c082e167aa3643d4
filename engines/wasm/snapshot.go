package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// A snapshot is the memory of a booted interpreter.
type snapshot struct {
	start int // below it is the stack, which is empty between calls
	size  int
	image []byte // the memory from start on

	file   *os.File // the image, if the system can map it copy-on-write
	pages  *pageMap // nil unless the system can say which pages a guest wrote
	spares spares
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
var errCannotShare = fmt.Errorf("a snapshot cannot be shared without memfd_create: %w", errors.ErrUnsupported)

// privateSnapshot returns one that each run copies.
func privateSnapshot(start int, image []byte) *snapshot {
	return &snapshot{start: start, size: start + len(image), image: image}
}

// restore returns a private copy that can grow to the limit.
func (s *snapshot) restore(limit int) (*memory, error) {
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

func (s *snapshot) close() error {
	s.spares.discard()
	if s.file == nil {
		return nil
	}
	return errors.Join(s.unshare(), s.file.Close())
}
