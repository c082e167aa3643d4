//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Prepare is called first, while the process can still open files. It closes every inherited descriptor above highest,
// forbids core dumps, and makes the process the kernel's first choice when memory runs out.
//
// Capabilities stay until [Enter], because root needs them to read a cache that another user owns.
func Prepare(highest int) error {
	if err := closeInherited(highest); err != nil {
		return fmt.Errorf("closing inherited descriptors: %w", err)
	}
	if err := forbidCoreDumps(); err != nil {
		return fmt.Errorf("forbidding core dumps: %w", err)
	}
	if err := writeSetting("oom_score_adj", "1000"); err != nil {
		return fmt.Errorf("raising the out-of-memory score: %w", err)
	}
	return nil
}

// closeInherited tells descriptors apart by their close-on-exec flag. Go sets it on all that it opens, and one that had
// it could not have been inherited.
func closeInherited(highest int) error {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil {
			return err
		}
		if fd <= highest {
			continue
		}
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if errors.Is(err, unix.EBADF) {
			continue // This was the listing's own descriptor.
		}
		if err != nil {
			return err
		}
		if flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd) // Linux releases the descriptor even when it reports an error.
		}
	}
	return nil
}

// forbidCoreDumps does not use PR_SET_DUMPABLE, which would hand the process's own files in /proc to root.
func forbidCoreDumps() error {
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return err
	}
	// The kernel ignores the limit when it pipes dumps to a program. This leaves the process's memory out of those.
	err := writeSetting("coredump_filter", "0")
	if errors.Is(err, fs.ErrNotExist) {
		return nil // This kernel makes no dumps.
	}
	return err
}

// writeSetting writes to one of the process's own files in /proc.
func writeSetting(name, value string) error {
	file, err := os.OpenFile("/proc/self/"+name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}
