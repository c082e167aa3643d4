package wasm

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// share moves the image into a file in memory that nothing can change, unless the
// kernel, or a filter on it, does not allow one.
func (s *snapshot) share() {
	fd, err := unix.MemfdCreate("mayfly-snapshot", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "snapshot")
	view, err := fillAndSeal(file, s.image)
	if err != nil {
		_ = file.Close()
		return
	}
	s.file = file
	s.image = view
	s.pages = openPageMap(s)
}

// fillAndSeal writes the content, forbids any further change, and returns a view of the file.
func fillAndSeal(file *os.File, content []byte) ([]byte, error) {
	if _, err := file.Write(content); err != nil {
		return nil, err
	}
	const seals = unix.F_SEAL_WRITE | unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_SEAL
	if _, err := unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, seals); err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), 0, len(content), unix.PROT_READ, unix.MAP_PRIVATE)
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
