package testenv

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// A Wire stands between clients and one NATS server, and fails when it is told to.
type Wire struct {
	URL string
	// Deaf drops all that the server sends, and counts the bytes in Dropped.
	Deaf    atomic.Bool
	Dropped atomic.Int64

	mutex sync.Mutex
	open  []net.Conn
}

// NewWire leads to the server at the URL.
func NewWire(t testing.TB, url string) *Wire {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	w := &Wire{URL: "nats://" + listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close(); w.Cut() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "nats://"))
			if err != nil {
				_ = client.Close()
				continue
			}
			w.mutex.Lock()
			w.open = append(w.open, client, server)
			w.mutex.Unlock()
			go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
			go func() { _, _ = io.Copy(ear{w, client}, server); _ = client.Close() }()
		}
	}()
	return w
}

// Cut breaks the connections that there are. New ones are not deaf.
func (w *Wire) Cut() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, conn := range w.open {
		_ = conn.Close()
	}
	w.open = nil
	w.Deaf.Store(false)
}

type ear struct {
	wire   *Wire
	client io.Writer
}

func (e ear) Write(p []byte) (int, error) {
	if e.wire.Deaf.Load() {
		e.wire.Dropped.Add(int64(len(p)))
		return len(p), nil
	}
	return e.client.Write(p)
}
