package wasm

import (
	"encoding/binary"
	"os"
	"slices"
	"sync"
	"unsafe"
)

// Page faults would be most of a small run, and small runs write much the same
// pages. So their mappings are kept, and every page that differs from the snapshot
// is overwritten. The kernel says which those are: the guest has no part in it.
const (
	wipedGrowth = 2 << 20 // a memory that grew by more is unmapped instead,
	wipedBytes  = 3 << 20 // as is one with more than this, and than a third of the image, to overwrite
)

// The bits of an entry in /proc/self/pagemap.
const (
	pagePresent = 1 << 63
	pageSwapped = 1 << 62
	pageOfFile  = 1 << 61
)

var hostPage = os.Getpagesize()

type pageMap struct {
	file    *os.File
	buffers sync.Pool
}

// openPageMap returns nil unless the kernel's answers are right for a trial.
func openPageMap(s *snapshot) *pageMap {
	m, err := s.restore(s.size)
	if err != nil {
		return nil
	}
	defer m.unmap()
	file, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return nil
	}
	pages := &pageMap{file: file, buffers: sync.Pool{New: func() any { return new([]byte) }}}
	m.reserved[0], m.reserved[s.start] = 1, ^m.reserved[s.size-1]
	if found, err := pages.private(m.reserved); err != nil || !slices.Equal(found, []int{0, s.start}) {
		_ = file.Close()
		return nil
	}
	return pages
}

// private returns the offset of each page that has a content of its own, where the
// rest are untouched or still the file's.
func (p *pageMap) private(mapping []byte) (offsets []int, err error) {
	const entrySize = 8
	buffer := p.buffers.Get().(*[]byte)
	defer p.buffers.Put(buffer)
	size := len(mapping) / hostPage * entrySize
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	first := int64(uintptr(unsafe.Pointer(&mapping[0]))) / int64(hostPage)
	if _, err := p.file.ReadAt(*buffer, first*entrySize); err != nil {
		return nil, err
	}
	for i := range size / entrySize {
		if entry := binary.NativeEndian.Uint64((*buffer)[i*entrySize:]); entry&(pagePresent|pageSwapped) != 0 && entry&pageOfFile == 0 {
			offsets = append(offsets, i*hostPage)
		}
	}
	return offsets, nil
}

// wipe makes a used memory equal to a new one, or reports that it did not.
func (s *snapshot) wipe(m *memory) bool {
	if s.pages == nil || m.size > s.size+wipedGrowth {
		return false
	}
	written, err := s.pages.private(m.reserved[:max(m.size, s.size)])
	if err != nil || len(written)*hostPage > max(wipedBytes, len(s.image)/3) {
		return false
	}
	for _, offset := range written {
		if page := m.reserved[offset:][:hostPage]; offset >= s.start && offset < s.size {
			copy(page, s.image[offset-s.start:])
		} else {
			clear(page)
		}
	}
	return true
}
