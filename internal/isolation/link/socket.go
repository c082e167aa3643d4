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
	parent, child := fds[0], fds[1]
	if err := unix.SetNonblock(parent, true); err != nil {
		return nil, nil, errors.Join(err, unix.Close(parent), unix.Close(child))
	}
	socket := os.NewFile(uintptr(parent), "the socket to a child")
	return newConn(socket, socket), os.NewFile(uintptr(child), "a child's socket"), nil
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

// Adopt returns the child's end. If the descriptor blocks, a receive holds a thread while it waits.
func Adopt(fd int) (*Conn, error) {
	socket := os.NewFile(uintptr(fd), "the socket to the parent")
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	files := &fileReader{socket: raw, space: make([]byte, unix.CmsgSpace(4*mostFiles))}
	c := newConn(socket, files)
	c.files = files
	return c, nil
}

// sendWithFiles needs the socket to have nothing queued.
func sendWithFiles(socket *os.File, message []byte, files []*os.File) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	var sent int
	var sendErr error
	err = raw.Write(func(fd uintptr) (done bool) {
		sent, sendErr = unix.SendmsgN(int(fd), message, unix.UnixRights(fds...), nil, 0)
		return !errors.Is(sendErr, unix.EAGAIN)
	})
	runtime.KeepAlive(files)
	if err != nil || sendErr != nil || sent == len(message) {
		return errors.Join(err, sendErr)
	}
	_, err = socket.Write(message[sent:])
	return err
}

// A fileReader reads a socket's bytes, and sets aside the descriptors that come with them.
type fileReader struct {
	socket   syscall.RawConn
	space    []byte
	received []int
}

func (r *fileReader) Read(p []byte) (int, error) {
	var n, controlSize int
	var readErr error
	err := r.socket.Read(func(fd uintptr) (done bool) {
		for {
			n, controlSize, _, _, readErr = unix.Recvmsg(int(fd), p, r.space, 0)
			if !errors.Is(readErr, unix.EINTR) {
				return !errors.Is(readErr, unix.EAGAIN)
			}
		}
	})
	switch {
	case err != nil || readErr != nil:
		return 0, errors.Join(err, readErr)
	case n == 0:
		return 0, io.EOF
	}
	return n, r.setAside(r.space[:controlSize])
}

func (r *fileReader) setAside(control []byte) error {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil {
		return err
	}
	for _, message := range messages {
		fds, err := unix.ParseUnixRights(&message)
		if err != nil {
			return err
		}
		r.received = append(r.received, fds...)
	}
	return nil
}

var errNoFile = errors.New("a file did not arrive: the process may have too many open")

// TakeDescriptor returns the next file that has come, as a descriptor for the caller to close.
func (c *Conn) TakeDescriptor() (int, error) {
	if len(c.files.received) == 0 {
		return 0, errNoFile
	}
	fd := c.files.received[0]
	c.files.received = c.files.received[1:]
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
