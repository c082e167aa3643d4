package link

import (
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// mostFiles is how many files one message can bring.
const mostFiles = 4

// Pair returns the parent's end of a new socket, and the file to give to the child. The parent's end only ever reads
// bytes, so the kernel drops any file that a child might send.
func Pair() (*Conn, *os.File, error) {
	fds, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(fds[1]), "a child's socket")
	ours, err := newSocket(fds[0], false)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return newConn(ours), theirs, nil
}

// socketPair keeps the ends from any process that another goroutine starts meanwhile.
func socketPair() ([2]int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return fds, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds, nil
}

// Adopt returns the child's end. If it blocks, a receive has a thread of its own for as long as it waits.
func Adopt(fd int, blocks bool) (*Conn, error) {
	s, err := newSocket(fd, blocks)
	if err != nil {
		return nil, err
	}
	s.control = make([]byte, unix.CmsgSpace(4*mostFiles))
	return newConn(s), nil
}

// A socket is one that Go's poller does not watch, unless a wait is long. wait.go has the reason.
type socket struct {
	file   *os.File
	raw    syscall.RawConn // keeps the descriptor from being closed while it is in use
	blocks bool

	control  []byte // room for the descriptors that come with bytes; nil at the parent's end
	received []int
}

// newSocket takes over a descriptor that blocks. Go's poller would take on one that did not.
func newSocket(fd int, blocks bool) (*socket, error) {
	file := os.NewFile(uintptr(fd), "socket")
	raw, err := file.SyscallConn()
	if err == nil && !blocks {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &socket{file: file, raw: raw, blocks: blocks}, nil
}

// whenReady makes a system call, and again whenever it would have blocked.
func (s *socket) whenReady(event int16, call func(fd int) error) (err error) {
	closed := s.raw.Control(func(descriptor uintptr) {
		fd := int(descriptor)
		// What is to be read has seldom come yet.
		if event == unix.POLLIN && !s.blocks {
			err = wait(fd, event)
		}
		for err == nil {
			err = call(fd)
			switch {
			case errors.Is(err, unix.EAGAIN):
				err = wait(fd, event)
			case errors.Is(err, unix.EINTR):
				err = nil
			default:
				return
			}
		}
	})
	return errors.Join(closed, err)
}

func (s *socket) Read(p []byte) (n int, err error) {
	var controlSize int
	err = s.whenReady(unix.POLLIN, func(fd int) (err error) {
		if s.control == nil {
			n, err = unix.Read(fd, p)
		} else {
			n, controlSize, _, _, err = unix.Recvmsg(fd, p, s.control, 0)
		}
		return err
	})
	switch {
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	return n, s.setAside(s.control[:controlSize])
}

func (s *socket) setAside(control []byte) error {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil {
		return err
	}
	for _, message := range messages {
		fds, err := unix.ParseUnixRights(&message)
		if err != nil {
			return err
		}
		s.received = append(s.received, fds...)
	}
	return nil
}

func (s *socket) Write(p []byte) (int, error) { return s.writeWithFiles(p, nil) }

// writeWithFiles sends the files along with the first bytes.
func (s *socket) writeWithFiles(p []byte, files []*os.File) (written int, err error) {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	defer runtime.KeepAlive(files)

	for written < len(p) && err == nil {
		err = s.whenReady(unix.POLLOUT, func(fd int) (err error) {
			var n int
			if written == 0 && len(fds) > 0 {
				n, err = unix.SendmsgN(fd, p, unix.UnixRights(fds...), nil, 0)
			} else {
				n, err = unix.Write(fd, p[written:])
			}
			written += max(n, 0)
			return err
		})
	}
	return written, err
}

// close also ends any wait. A jailed child cannot do that, and has no need to.
func (s *socket) close() error {
	if s.control == nil {
		_ = s.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) }) // It may be closed already.
	}
	return s.file.Close()
}

var errNoFile = errors.New("a file did not arrive: the process may have too many open")

// TakeDescriptor returns the next file that has come, as a descriptor for the caller to close.
func (c *Conn) TakeDescriptor() (int, error) {
	s := c.socket
	if len(s.received) == 0 {
		return 0, errNoFile
	}
	fd := s.received[0]
	s.received = s.received[1:]
	return fd, nil
}

// TakeFile returns the next file that has come.
func (c *Conn) TakeFile(name string) (*os.File, error) {
	fd, err := c.TakeDescriptor()
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
