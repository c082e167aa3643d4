package testenv

import (
	"context"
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
	t.Cleanup(func() {
		_ = listener.Close()
		w.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			w.connect(t.Context(), client, strings.TrimPrefix(url, "nats://"))
		}
	}()
	return w
}

// connect joins a client to the server at the address.
func (w *Wire) connect(ctx context.Context, client net.Conn, address string) {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		_ = client.Close()
		return
	}
	w.mutex.Lock()
	w.open = append(w.open, client, server)
	w.mutex.Unlock()

	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	go func() {
		defer client.Close()
		_, _ = io.Copy(lossyWriter{wire: w, client: client}, server)
	}()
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

// A lossyWriter writes to a client, unless the wire is deaf.
type lossyWriter struct {
	wire   *Wire
	client io.Writer
}

func (l lossyWriter) Write(p []byte) (int, error) {
	if l.wire.Deaf.Load() {
		l.wire.Dropped.Add(int64(len(p)))
		return len(p), nil
	}
	return l.client.Write(p)
}
