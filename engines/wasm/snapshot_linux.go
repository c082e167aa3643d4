package wasm

import (
	"errors"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfile"
)

// shareSnapshot puts the image in a file in memory that nothing can change, unless the
// kernel, or a filter on it, does not allow one.
func shareSnapshot(start int, image io.Reader) (*snapshot, error) {
	file, err := memfile.Copy("mayfly-snapshot", image)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, errCannotShare
	}
	if err != nil {
		return nil, err
	}
	return mapSnapshot(SharedSnapshot{Start: start, File: file})
}

// mapSnapshot takes over the file, and closes it if it fails.
func mapSnapshot(shared SharedSnapshot) (*snapshot, error) {
	view, err := memfile.Map(shared.File, unix.PROT_READ)
	if err != nil {
		return nil, errors.Join(err, shared.File.Close())
	}
	s := privateSnapshot(shared.Start, view)
	s.file = shared.File
	s.pages = openPageMap(s)
	s.spares = newSpares()
	return s, nil
}

func (s *snapshot) unshare() error { return unix.Munmap(s.image) }

// mapOver puts a copy-on-write view of the image in a new memory.
func (s *snapshot) mapOver(m *memory) error {
	// Huge pages make a big heap several times quicker to fill, and a small one
	// slower. It is only advice, so an error is of no account.
	small := min(s.size+maxWipedGrowth, len(m.reserved))
	_ = unix.Madvise(m.reserved[:small], unix.MADV_NOHUGEPAGE)
	_ = unix.Madvise(m.reserved[small:], unix.MADV_HUGEPAGE)
	_, err := unix.MmapPtr(int(s.file.Fd()), 0, unsafe.Pointer(&m.reserved[s.start]), uintptr(len(s.image)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}
