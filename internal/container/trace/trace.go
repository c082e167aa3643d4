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
	listener, err := new(net.ListenConfig).Listen(ctx, "unixpacket", socket)
	if err != nil {
		return nil, err
	}
	points := []map[string]string{{"name": "syscall/connect/enter"}}
	for _, number := range sends[architecture] {
		points = append(points, map[string]string{"name": fmt.Sprintf("syscall/sysno/%d/exit", number)})
	}
	// The sandbox waits for room rather than let a flood crowd a message out.
	sink := map[string]any{"endpoint": socket, "retries": 1000, "backoff": "100us", "backoff_max": "10ms"}
	config, err := json.Marshal(map[string]any{"trace_session": map[string]any{
		"name": "Default", "points": points, "sinks": []any{map[string]any{"name": "remote", "config": sink}},
	}})
	w := &Watch{config: filepath.Join(dir, container+".json"), listener: listener.(*net.UnixListener), done: make(chan struct{})}
	if err = errors.Join(err, os.WriteFile(w.config, config, 0o600)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	go w.listen()
	return w, nil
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

	message := make([]byte, 4096) // of a longer one, only the start matters
	_ = sandbox.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := sandbox.Read(message); err != nil || stopped {
		return
	}
	_ = sandbox.SetReadDeadline(time.Time{})
	const handshake = "\x08\x01" // version: 1
	for _, err = sandbox.Write([]byte(handshake)); err == nil; {
		var n int
		n, err = sandbox.Read(message)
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
	if w.stopped = true; w.sandbox != nil {
		_ = w.sandbox.CloseRead() // what is queued can still be read
	}
	w.mutex.Unlock()
	<-w.done
	return w.seen
}
