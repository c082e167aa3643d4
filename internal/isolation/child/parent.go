package child

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
)

// errStopped is what a guest is told as its sandbox is ended.
var errStopped = errors.New("the run is being stopped")

// A parent is what one job can ask for. Requests come from the guest, from the readers of tables and from a read of
// stdin that may outlast the guest, so they take turns.
type parent struct {
	conn   *link.Conn
	endJob func()

	mutex  sync.Mutex
	over   bool // the channel may have another job by now
	opened []*os.File
}

// exchange needs the mutex.
func (p *parent) exchange(kind link.Kind, payload [][]byte) (reply []byte, err error) {
	if p.over {
		return nil, errStopped
	}
	err = p.conn.Send(kind, payload...)
	if err == nil {
		kind, reply, err = p.conn.Receive(anySize)
	}
	switch {
	case err != nil, kind == link.KindStopped:
		p.endJob()
		return nil, errStopped
	case kind == link.KindRefusal:
		return nil, errors.New(string(reply))
	}
	return reply, nil
}

func (p *parent) requestBytes(kind link.Kind, payload ...[]byte) ([]byte, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.exchange(kind, payload)
}

// requestFile returns nil if the parent has none to give.
func (p *parent) requestFile(kind link.Kind, payload []byte) (*os.File, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	reply, err := p.exchange(kind, [][]byte{payload})
	if err != nil {
		return nil, err
	}
	var given bool
	if err := p.conn.Decode(reply, &given); err != nil || !given {
		return nil, err
	}
	return p.conn.TakeFile("input")
}

// refuseRequests waits for the one in progress.
func (p *parent) refuseRequests() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.over = true
}

// input returns the content of an input, which is fetched when it is first read.
func (p *parent) input(name string) io.ReaderAt {
	return lazyFile(sync.OnceValues(func() (*os.File, error) {
		file, err := p.requestFile(link.KindInput, []byte(name))
		if err != nil {
			return nil, err
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.opened = append(p.opened, file)
		return file, nil
	}))
}

func (p *parent) closeInputs() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, file := range p.opened {
		_ = file.Close() // It was only read.
	}
}

type lazyFile func() (*os.File, error)

func (open lazyFile) ReadAt(p []byte, offset int64) (int, error) {
	file, err := open()
	if err != nil {
		return 0, err
	}
	return file.ReadAt(p, offset)
}

// stdin asks for a piece whenever the guest has read the last.
type stdin struct {
	parent *parent
	unread []byte
}

func (s *stdin) Read(p []byte) (n int, err error) {
	if len(s.unread) == 0 {
		s.unread, err = s.parent.requestBytes(link.KindStdin)
	}
	switch {
	case err != nil:
		return 0, err
	case len(s.unread) == 0:
		return 0, io.EOF
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}
