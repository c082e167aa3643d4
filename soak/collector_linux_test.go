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

// The collector refuses connections, then never answers them, then works, then hangs
// while the server shuts down. No request may fail.
func TestAnUnreachableCollector(t *testing.T) {
	s := newSite(t, testenv.NoDocker)
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	s.must(err)
	port := os.NewFile(uintptr(socket), "the collector's port") // bound, so that it is no one else's
	defer port.Close()
	s.must(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	s.must(err)
	s.environment = []string{
		fmt.Sprint("OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:", address.(*syscall.SockaddrInet4).Port),
		"OTEL_BSP_SCHEDULE_DELAY=100", "OTEL_BSP_EXPORT_TIMEOUT=1000", "OTEL_METRIC_EXPORT_INTERVAL=500", "OTEL_METRIC_EXPORT_TIMEOUT=1000",
	}
	l := newLoad(s.start())
	stop := l.keepUp()
	complains := func(cause string) {
		t.Helper()
		before := len(s.logged())
		l.until(func() error {
			if said := s.logged()[before:]; !strings.Contains(said, "telemetry was not exported") || !strings.Contains(said, cause) {
				return fmt.Errorf("the log does not say %q", cause)
			}
			return nil
		})
		l.thrives()
	}
	complains("connection refused")

	var hangs atomic.Bool
	var spans, metrics atomic.Int32
	hangs.Store(true)
	s.must(syscall.Listen(socket, 128))
	listener, err := net.FileListener(port)
	s.must(err)
	collector := &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case hangs.Load():
			<-r.Context().Done()
		case bytes.Contains(body, []byte("kernel_execution")):
			spans.Add(1)
		case bytes.Contains(body, []byte("mayfly.runs")):
			metrics.Add(1)
		}
	})}
	go collector.Serve(listener) //nolint:errcheck // it ends with Close
	defer collector.Close()
	complains("export timeout")

	hangs.Store(false)
	l.until(func() error {
		if spans.Load() == 0 || metrics.Load() == 0 {
			return errors.New("spans and metrics have not come back")
		}
		return nil
	})

	hangs.Store(true)
	complains("export timeout")
	stop()
	l.conclude()
	s.stop()
}
