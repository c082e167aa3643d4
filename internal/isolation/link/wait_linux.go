package link

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// isReady waits for an event without telling Go's scheduler. The collector can still stop it, by a signal.
func isReady(fd int, event int16, patience time.Duration) bool {
	poll := unix.PollFd{Fd: int32(fd), Events: event}
	timeout := unix.NsecToTimespec(patience.Nanoseconds())
	for {
		// A signal may end a wait, which the caller goes on with, but a mere look must give a true answer.
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL,
			uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
		if errno != unix.EINTR || patience > 0 {
			return errno == 0 && ready > 0
		}
	}
}
