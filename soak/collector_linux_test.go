//go:build soak

package soak

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// The collector refuses connections, then never answers them, then works, then hangs while the server shuts down.
// No request may fail.
func TestAnUnreachableCollector(t *testing.T) {
	d := newDeployment(t, testenv.NoDocker)
	c := newCollector(d)
	d.env = []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.url,
		"OTEL_BSP_SCHEDULE_DELAY=100",
		"OTEL_BSP_EXPORT_TIMEOUT=1000",
		"OTEL_METRIC_EXPORT_INTERVAL=500",
		"OTEL_METRIC_EXPORT_TIMEOUT=1000",
	}
	l := startLoad(d)
	stopClients := l.startClients()
	l.awaitFailedExport("connection refused")

	c.hangs.Store(true)
	c.listen(d)
	l.awaitFailedExport("export timeout")

	c.hangs.Store(false)
	l.until(func() error {
		if !c.gotSpans.Load() || !c.gotMetrics.Load() {
			return errors.New("spans and metrics have not come back")
		}
		return nil
	})

	c.hangs.Store(true)
	l.awaitFailedExport("export timeout")
	stopClients()
	l.finalCheck()
	l.stop()
}

// awaitFailedExport waits until the server logs one more with the cause, and has gone on serving.
func (l *load) awaitFailedExport(cause string) {
	l.t.Helper()
	alreadyLogged := len(l.logged())
	l.until(func() error {
		text := l.logged()[alreadyLogged:]
		if !strings.Contains(text, "telemetry was not exported") || !strings.Contains(text, cause) {
			return fmt.Errorf("the log does not say %q", cause)
		}
		return nil
	})
	l.awaitProgress()
}

// A collector takes OTLP over HTTP.
type collector struct {
	socket *os.File
	url    string

	hangs      atomic.Bool
	gotSpans   atomic.Bool
	gotMetrics atomic.Bool
}

// newCollector binds a port and does not listen on it. So it refuses connections, and yet is no one else's.
func newCollector(d *deployment) *collector {
	descriptor, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	d.must(err)
	socket := os.NewFile(uintptr(descriptor), "the collector's port")
	d.t.Cleanup(func() { _ = socket.Close() })

	d.must(syscall.Bind(descriptor, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(descriptor)
	d.must(err)
	return &collector{socket: socket, url: fmt.Sprint("http://127.0.0.1:", address.(*syscall.SockaddrInet4).Port)}
}

// listen serves until the test ends.
func (c *collector) listen(d *deployment) {
	const backlog = 128
	d.must(syscall.Listen(int(c.socket.Fd()), backlog))
	listener, err := net.FileListener(c.socket)
	d.must(err)

	server := &http.Server{Handler: c}
	go server.Serve(listener) //nolint:errcheck // It ends with Close.
	d.t.Cleanup(func() { _ = server.Close() })
}

func (c *collector) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // A body that is cut short just counts for nothing.
	switch {
	case c.hangs.Load():
		<-request.Context().Done()
	case bytes.Contains(body, []byte("kernel_execution")):
		c.gotSpans.Store(true)
	case bytes.Contains(body, []byte("mayfly.runs")):
		c.gotMetrics.Store(true)
	}
}
