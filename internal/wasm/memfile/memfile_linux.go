package memfile

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func create(name string) (*os.File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("memfd_create: %w: %w", errors.ErrUnsupported, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Seal forbids any further change. It fails if some process has the file mapped for writing.
func Seal(file *os.File) error {
	return addSeals(file, unix.F_SEAL_WRITE|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
}

func forbidGrowth(file *os.File) error { return addSeals(file, unix.F_SEAL_GROW) }

func addSeals(file *os.File, seals int) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, seals)
	return err
}
