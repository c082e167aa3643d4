package wasm

import "os"

// A snapshot is the memory of a booted interpreter.
type snapshot struct {
	start, size int // below start is the stack, which is empty between calls

	file  *os.File // if the system can map it copy-on-write
	image []byte   // if not
}

// newSnapshot takes the memory from start on.
func newSnapshot(start int, image []byte) *snapshot {
	s := &snapshot{start: start, size: start + len(image)}
	if s.file = sharable(image); s.file == nil {
		s.image = image
	}
	return s
}

// restore returns a private copy with room to grow to the limit.
func (s *snapshot) restore(limit int) (*memory, error) {
	m, err := reserve(limit)
	if err != nil {
		return nil, err
	}
	if s.file == nil {
		copy(m.reserved[s.start:], s.image)
	} else if err := mapPrivately(s.file, m.reserved[s.start:s.size]); err != nil {
		m.unmap()
		return nil, err
	}
	return m, nil
}

func (s *snapshot) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
