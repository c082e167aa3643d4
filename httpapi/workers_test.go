package httpapi

import (
	"context"
	"io"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func testOverload(t *testing.T, s *server) {
	s = s.with(t, func(c *mayfly.Config) {
		c.Serve.Workers = 1
		c.Serve.Queue = 0
	})
	held := s.hold(asleep)
	s.expect(503, "serve.queue", "POST /v1/run", small)
	s.expect(503, "serve.queue", "POST /v1/run", small, acceptEvents)
	s.expect(504, "busy", "POST /run_code", `{"code": "", "language": "python"}`)
	s.expect(503, `"code":-503`, "POST /v1/sandbox/run", `{"code": "1", "language": "python3"}`)
	s.expect(200, "ok", "GET /healthz", "")

	check(held.Close())
	s.untilRunning("the worker is free", 0)
	s.expect(200, "success", "POST /v1/run", small)
}

// A watchedStore tells when a ban is looked for, which a run does once it has its first worker.
type watchedStore struct {
	store.Store
	user     string
	admitted func()
}

func (s watchedStore) Get(ctx context.Context, bucket store.Bucket, key string) (store.Document, error) {
	if bucket == store.Bans && key == s.user {
		s.admitted()
	}
	return s.Store.Get(ctx, bucket, key)
}

// With no queue, a run for which there is no worker is refused at once.
func TestAStepThatWaitsForItsNotebookHoldsNoWorker(t *testing.T) {
	config := testConfig(t)
	config.Serve.Workers = 2
	config.Serve.Queue = 0
	var steps sync.WaitGroup
	steps.Add(2)
	kept := must(mayfly.OpenStore(t.Context(), config))
	s := startOn(t, config, watchedStore{Store: kept, user: "ana", admitted: steps.Done})

	const inNotebook = `"user": "ana", "notebook": "n"`
	first := s.hold(withFields(asleep, inNotebook))
	body := withFields(small, inNotebook)
	second := s.send("POST /v1/run", len(body), body)
	steps.Wait()
	s.untilRunning("the second step gives its worker up", 1)
	s.expect(200, `"json":42`, "POST /v1/run", withFields(small, `"user": "bo"`))

	s.untilRunning("the other user's run is over", 1)
	check(first.Close())
	status := make([]byte, len("HTTP/1.1 200"))
	must(io.ReadFull(second, status))
	if string(status) != "HTTP/1.1 200" {
		t.Errorf("when its turn came, the second step got %s", status)
	}
}

func TestContainersDoNotHoldUpWasm(t *testing.T) {
	config := testConfig(t)
	config.GVisor.Host = testenv.Docker(t)
	config.Serve.Workers = 1
	config.Serve.ContainerWorkers = 1
	config.Serve.Queue = 0
	s := start(t, config)

	inContainer := withFields(asleep, `"engine": "gvisor"`)
	held := s.hold(inContainer)
	s.expect(200, `"engine":"wasm"`, "POST /v1/run", small)
	s.expect(503, "busy", "POST /v1/run", inContainer)
	check(held.Close())
	s.until("the container is gone", func() bool {
		_, container := s.queue.Load()
		return container.Running == 0
	})

	id := idOf(s.expect(201, "", "POST /v1/files?name=a.csv", "kept"))
	escalating := strings.Replace(runThatReads(id, ""), "print(", "exec('imp' + 'ort grp'); print(", 1)
	s.expect(200, `"stdout":"kept\n"`, "POST /v1/run", escalating)
	s.expect(200, "event: escalated\n", "POST /v1/run", escalating, acceptEvents)
}

func TestAHandlerSharesItsSandboxsQueue(t *testing.T) {
	config := testConfig(t)
	config.Serve.Workers = 1
	config.Serve.Queue = 0
	queue := mayfly.NewQueue(config)
	sandbox := must(mayfly.NewWithOptions(t.Context(), config, mayfly.Options{Queue: queue}))
	defer sandbox.Close()
	handler := New(sandbox, Options{Loopback: true})
	defer handler.Close()

	post := func(mayfly.Slot) (status int, err error) {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest("POST", "http://localhost/v1/run", strings.NewReader(small)))
		return reply.Code, nil
	}
	free := must(post(nil))
	busy := must(mayfly.WithSlot(t.Context(), queue, mayfly.Claim{}, post))
	if free != 200 || busy != 503 {
		t.Errorf("a request gets %d, and %d while the program has the only worker", free, busy)
	}
}
