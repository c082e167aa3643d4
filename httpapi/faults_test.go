package httpapi

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A panickyStore stands for a mistake anywhere in the host. A run appends its record after its code has printed.
type panickyStore struct {
	store.Store
	broken atomic.Bool
}

func (s *panickyStore) Append(ctx context.Context, record store.Record) error {
	if s.broken.Load() {
		panic("a detail of the host")
	}
	return s.Store.Append(ctx, record)
}

func TestAPanicEndsOnlyItsOwnRequest(t *testing.T) {
	config := testConfig(t)
	config.Serve.Workers = 1
	config.Serve.Queue = 0
	kept := &panickyStore{Store: must(mayfly.OpenStore(t.Context(), config))}
	s := startOn(t, config, kept)

	kept.broken.Store(true)
	const prints = `{"code": "print(1)"}`
	replies := []string{
		s.expect(500, "HostFault", "POST /v1/run", small),
		s.expect(500, "HostFault", "POST /v1/run", small, acceptEvents),
		s.expect(200, "event: error\n", "POST /v1/run", prints, acceptEvents),
		s.expect(200, "the server failed", "POST /mcp", toolCall(small), mcpHeaders...),
		s.expect(200, "SandboxError", "POST /run_code", withFields(small, `"language": "python"`)),
	}
	for _, reply := range replies {
		if strings.Contains(reply, "a detail of the host") {
			t.Errorf("the client is told the cause: %s", reply)
		}
	}

	kept.broken.Store(false)
	s.expect(200, `"json":42`, "POST /v1/run", small)
}

// A fullStore can be read, and written only once there is room.
type fullStore struct {
	store.Store
	hasRoom atomic.Bool
}

func (s *fullStore) Check(context.Context) error {
	if s.hasRoom.Load() {
		return nil
	}
	return store.ErrFull
}

func TestAServerWithAFullDiskIsNotReady(t *testing.T) {
	config := testConfig(t)
	kept := &fullStore{Store: must(mayfly.OpenStore(t.Context(), config))}
	s := startOn(t, config, kept)
	s.expect(503, store.ErrFull.Error(), "GET /readyz", "")
	s.expect(200, "ok", "GET /healthz", "")

	kept.hasRoom.Store(true)
	s.expect(200, "ok", "GET /readyz", "")
}
