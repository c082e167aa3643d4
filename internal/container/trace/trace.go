// Package trace listens to one gVisor sandbox's trace points, for attempts to use the
// network. With no network, no packet is ever there for the host to see otherwise.
package trace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// sends are the numbers of sendto, sendmsg and sendmmsg, which have no points of their own.
var sends = map[string][]int{"x86_64": {44, 46, 307}, "aarch64": {206, 211, 269}}

const (
	// handshake is the answer to a sandbox's first message. It is a protobuf that says "version: 1".
	handshake        = "\x08\x01"
	handshakeTimeout = time.Minute
	// maxMessage is how much of a message is read. Only the start of a longer one matters.
	maxMessage = 4096
)

// A Watch is ready for a container that has yet to start.
type Watch struct {
	config   string
	listener *net.UnixListener
	done     chan struct{}

	mutex   sync.Mutex
	sandbox *net.UnixConn // nil until it has connected
	stopped bool

	seen attempts // for the listening goroutine alone, until it is done
}

// Listen leaves the trace points for the container where runsc-watched will look for
// them. The socket's name is the caller's to choose, so that it can find stale ones.
func Listen(ctx context.Context, dir, container, socket, architecture string) (*Watch, error) {
	socket = filepath.Join(dir, socket)
	config, err := sessionConfig(socket, architecture)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unixpacket", socket)
	if err != nil {
		return nil, err
	}
	w := &Watch{
		config:   filepath.Join(dir, container+".json"),
		listener: listener.(*net.UnixListener),
		done:     make(chan struct{}),
	}
	if err := os.WriteFile(w.config, config, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	go w.listen()
	return w, nil
}

// sessionConfig returns the file that tells runsc which points to trace, and where to send them.
func sessionConfig(socket, architecture string) ([]byte, error) {
	type object = map[string]any
	points := []object{{"name": "syscall/connect/enter"}}
	for _, number := range sends[architecture] {
		points = append(points, object{"name": fmt.Sprintf("syscall/sysno/%d/exit", number)})
	}
	// The sandbox waits when the socket is full, so that a flood cannot crowd a message out.
	remote := object{"endpoint": socket, "retries": 1000, "backoff": "100us", "backoff_max": "10ms"}
	sinks := []object{{"name": "remote", "config": remote}}
	return json.Marshal(object{"trace_session": object{"name": "Default", "points": points, "sinks": sinks}})
}

func (w *Watch) listen() {
	defer close(w.done)
	sandbox, err := w.listener.AcceptUnix()
	if err != nil {
		return
	}
	defer sandbox.Close()
	w.mutex.Lock()
	w.sandbox = sandbox
	stopped := w.stopped
	w.mutex.Unlock()

	message := make([]byte, maxMessage)
	_ = sandbox.SetReadDeadline(time.Now().Add(handshakeTimeout))
	if _, err := sandbox.Read(message); err != nil || stopped {
		return
	}
	_ = sandbox.SetReadDeadline(time.Time{})
	if _, err := sandbox.Write([]byte(handshake)); err != nil {
		return
	}
	for {
		n, err := sandbox.Read(message)
		if err != nil {
			return
		}
		w.seen.add(message[:n])
	}
}

// Started is called once the container has started, and fails unless it is being watched.
func (w *Watch) Started() error {
	w.unlink()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.sandbox == nil {
		return errors.New("runsc did not send its trace points: is the --mayfly-watch folder the same one for Docker?")
	}
	return nil
}

func (w *Watch) unlink() {
	_ = w.listener.Close()
	_ = os.Remove(w.config)
}

// Stop returns every attempt made so far. It may be called again. A nil Watch has seen none.
func (w *Watch) Stop() []engines.Egress {
	if w == nil {
		return nil
	}
	w.unlink()
	w.mutex.Lock()
	w.stopped = true
	if w.sandbox != nil {
		_ = w.sandbox.CloseRead() // What is queued can still be read.
	}
	w.mutex.Unlock()
	<-w.done
	return w.seen
}
