package link

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A small run passes between parent and child four times. Through Go's poller, each pass wakes several threads, often
// on an idle core, and those would add half to the run's time. So a goroutine first waits in the kernel without telling
// Go's scheduler, and the kernel simply switches from one process to the other. Meanwhile the goroutine keeps its place
// among those that Go runs at once, just as a guest does between two turns.

// briefly is how long that lasts.
const briefly = time.Millisecond

// wait returns once a socket that does not block is ready for the event, or has been closed at either end.
func wait(fd int, event int16) error {
	if isReady(fd, event, briefly) {
		return nil
	}

	// Go's poller watches the copy until that is closed.
	copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return waitInThread(fd, event)
	}
	file := os.NewFile(uintptr(copied), "socket")
	defer file.Close()
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	done := func(uintptr) bool { return isReady(fd, event, 0) }
	if event == unix.POLLIN {
		return raw.Read(done)
	}
	return raw.Write(done)
}

// waitInThread holds a thread, but needs no descriptor. That this process has run out of those is no fault of the
// other's, and must not end its runs.
func waitInThread(fd int, event int16) error {
	_, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: event}}, -1)
	if errors.Is(err, unix.EINTR) {
		return nil // The caller tries its system call, and waits again.
	}
	return err
}
