//go:build linux

package isolation

import (
	"context"
	"log"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// shared has real children, and the default options.
var shared *Engine

func TestMain(m *testing.M) {
	if os.Args[0] == forgerName {
		forge()
	}
	testenv.Runtime()
	pool := NewPool(testOptions())
	var err error
	shared, err = pool.Load(context.Background(), wasm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if os.Args[0] == parentName {
		holdAChild()
	}
	defer pool.Close()
	defer shared.Close()
	m.Run()
}

func testOptions() Options {
	return Options{
		ChildRuns:    10_000,
		ChildIdle:    time.Hour,
		IdleChildren: 10,
		TableCache:   64 << 20,
		Logger:       slog.New(slog.DiscardHandler),
	}
}

// start returns an engine with a pool of its own, whose children have the name.
func start(t *testing.T, options Options, childName string) *Engine {
	t.Helper()
	pool := NewPool(options)
	t.Cleanup(pool.Close)
	e, err := pool.load(t.Context(), wasm.Options{}, childName)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func startReal(t *testing.T, adjust func(*Options)) *Engine {
	t.Helper()
	options := testOptions()
	adjust(&options)
	return start(t, options, link.ChildName)
}

func newJob(tenant, code string) engines.Job {
	return engines.Job{Tenant: tenant, Code: code, Limits: enginetest.Limits()}
}

func input(name, content string) engines.Input {
	return engines.Input{Name: name, Size: int64(len(content)), Content: strings.NewReader(content)}
}

// value runs a job that must succeed with a value.
func value(t *testing.T, e engines.Engine, job engines.Job) string {
	t.Helper()
	o, err := e.Run(t.Context(), job)
	if err != nil || o.Value == nil {
		t.Fatalf("%s, %+v, %v", o.Status, o.Exception, err)
	}
	return o.Value.Text
}

// childOf returns the child that would get the tenant's next job, or nil.
func childOf(e *Engine, tenant string) *child {
	e.pool.mutex.Lock()
	defer e.pool.mutex.Unlock()
	return e.pool.serving[place{engine: e, tenant: tenant}]
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// inBackground returns once the job's code has started. The function waits for its outcome.
func inBackground(ctx context.Context, t *testing.T, e *Engine, job engines.Job) func() engines.Outcome {
	t.Helper()
	started := make(chan struct{})
	job.Code = "print()\n" + job.Code
	job.Stdout = writerFunc(sync.OnceFunc(func() { close(started) }))
	ended := make(chan engines.Outcome, 1)
	go func() {
		o, err := e.Run(ctx, job)
		if err != nil && ctx.Err() == nil {
			t.Error(err)
		}
		ended <- o
	}()
	select {
	case <-started:
	case o := <-ended:
		t.Fatalf("the code did not start: %s, %+v", o.Status, o.Exception)
	}
	return func() engines.Outcome { return <-ended }
}

func expectLost(t *testing.T, o engines.Outcome, cause string) {
	t.Helper()
	if !o.Lost || o.Status != engines.Failed || o.Exception.Type != "SandboxLost" {
		t.Fatalf("got %s, %+v; want a lost sandbox", o.Status, o.Exception)
	}
	if !strings.Contains(o.Exception.Message, cause) {
		t.Errorf("no %q in %q", cause, o.Exception.Message)
	}
}
