package wasm

import (
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Page faults would be most of a small run, and small runs write much the same
// pages. So their mappings are kept, and every page that differs from the snapshot
// is overwritten. The kernel says which those are: the guest has no part in it.
const (
	// What a memory grew by beyond this is given back to the kernel instead.
	maxWipedGrowth = 2 << 20
	// A memory is not kept if it has more than this to overwrite, and also more than a third of the image.
	maxWipedBytes = 3 << 20
)

// The bits of an entry in /proc/self/pagemap.
const (
	pagePresent = 1 << 63
	pageSwapped = 1 << 62
	pageOfFile  = 1 << 61
)

var hostPage = os.Getpagesize()

// A pageMap asks the kernel which pages of this process have been written.
type pageMap struct {
	file    *os.File
	buffers sync.Pool
}

// pageMapFile stays open, since a jailed process could not open it again for a later snapshot.
var pageMapFile = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/pagemap") })

// openPageMap returns nil unless the kernel's answers are right for a trial.
func openPageMap(s *snapshot) *pageMap {
	m, err := s.restore(s.size)
	if err != nil {
		return nil
	}
	defer m.unmap()
	file, err := pageMapFile()
	if err != nil {
		return nil
	}
	pages := &pageMap{file: file, buffers: sync.Pool{New: func() any { return new([]byte) }}}

	// The trial writes one page outside the image and one inside it, and only reads a third.
	m.reserved[0] = 1
	m.reserved[s.start] = ^m.reserved[s.size-1]
	found, err := pages.private(m.reserved)
	if err != nil || !slices.Equal(found, []int{0, s.start}) {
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
	if err := p.readAt(*buffer, first*entrySize); err != nil {
		return nil, err
	}
	for i := range size / entrySize {
		entry := binary.NativeEndian.Uint64((*buffer)[i*entrySize:])
		if entry&(pagePresent|pageSwapped) != 0 && entry&pageOfFile == 0 {
			offsets = append(offsets, i*hostPage)
		}
	}
	return offsets, nil
}

// readAt fills the buffer, and does not tell Go's scheduler of the system call. The call only computes, but for long
// enough that the scheduler would take it for a wait, and start another thread in its place.
func (p *pageMap) readAt(buffer []byte, offset int64) error {
	read, _, errno := unix.RawSyscall6(unix.SYS_PREAD64,
		p.file.Fd(), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), uintptr(offset), 0, 0)
	if errno != 0 {
		return errno
	}
	if int(read) != len(buffer) {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// unsharedBytes returns how much of the snapshot's part of a memory has been written, or else all of it.
func (s *snapshot) unsharedBytes(m *memory) int {
	if s.pages == nil {
		return s.size
	}
	written, err := s.pages.private(m.reserved[:s.size])
	if err != nil {
		return s.size
	}
	return len(written) * hostPage
}

// wipe makes a used memory equal to a new one, or reports that it did not.
func (s *snapshot) wipe(m *memory) bool {
	// Giving back a big memory takes tens of milliseconds, and the next run may be waiting.
	if s.pages == nil || m.size > 2*s.size {
		return false
	}
	kept := min(m.size, s.size+maxWipedGrowth)
	written, err := s.pages.private(m.reserved[:kept])
	if err != nil || len(written)*hostPage > max(maxWipedBytes, len(s.image)/3) {
		return false
	}
	// No file is behind these pages, so they come back as zeros.
	if m.size > kept && unix.Madvise(m.reserved[kept:], unix.MADV_DONTNEED) != nil {
		return false
	}
	for _, offset := range written {
		page := m.reserved[offset:][:hostPage]
		if offset >= s.start && offset < s.size {
			copy(page, s.image[offset-s.start:])
		} else {
			clear(page)
		}
	}
	return true
}
