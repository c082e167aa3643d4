package wasm

import (
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// shareSnapshot puts the image in a file in memory that nothing can change, unless the
// kernel, or a filter on it, does not allow one.
func shareSnapshot(start int, image io.Reader) (*snapshot, error) {
	fd, err := unix.MemfdCreate("mayfly-snapshot", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, errCannotShare
	}
	file := os.NewFile(uintptr(fd), "snapshot")
	view, err := fillAndSeal(file, image)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s := privateSnapshot(start, view)
	s.file = file
	s.pages = openPageMap(s)
	s.spares = newSpares()
	return s, nil
}

// fillAndSeal writes the content, forbids any further change, and returns a view of the file.
func fillAndSeal(file *os.File, content io.Reader) ([]byte, error) {
	// The wrapper hides the file's ReadFrom, which would copy in small pieces.
	size, err := io.Copy(struct{ io.Writer }{file}, content)
	if err != nil {
		return nil, err
	}
	const seals = unix.F_SEAL_WRITE | unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_SEAL
	if _, err := unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, seals); err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
}

func (s *snapshot) unshare() error {
	if s.pages == nil {
		return unix.Munmap(s.image)
	}
	return errors.Join(unix.Munmap(s.image), s.pages.file.Close())
}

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
