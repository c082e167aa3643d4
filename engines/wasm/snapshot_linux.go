package wasm

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharable returns the image as a file in memory that nothing can change, or nil
// where the kernel, or a filter on it, does not allow one.
func sharable(image []byte) *os.File {
	fd, err := unix.MemfdCreate("mayfly-snapshot", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), "snapshot")
	if _, err = file.Write(image); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

func mapPrivately(file *os.File, over []byte) error {
	_, err := unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&over[0]), uintptr(len(over)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}
