package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/engines/gvisor"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dial(t *testing.T, url string) *natsconn.Conn {
	conn := must(natsconn.Connect(natsconn.Options{URL: url, Name: "test"}))
	t.Cleanup(conn.Close)
	return conn
}

func newEngine(t *testing.T, url string) *Engine {
	e := NewEngine(dial(t, url), Options{QueueTimeout: 2 * time.Minute, StartTimeout: time.Minute})
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// serve returns once the cluster can see the worker. The function stops it.
func serve(t *testing.T, url string, w *Worker) (stop func()) {
	if w.Conn, w.Dir = dial(t, url), t.TempDir(); w.Check == nil {
		w.Check = func(context.Context) error { return nil }
	}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { must(0, w.Serve(ctx)) })
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	testenv.Eventually(func() bool { return w.Ready() == nil })
	must(0, w.Conn.Flush())
	return stop
}

// A script is an engine for the tests in which only the hop matters.
type script func(context.Context, engines.Job) (engines.Outcome, error)

func (s script) Info() engines.Info { return engines.Info{Python: "3.13"} }
func (s script) Close() error       { return nil }
func (s script) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return s(ctx, job)
}

var (
	anyJob  = engines.Job{Limits: enginetest.Limits()}
	success = engines.Outcome{Status: engines.Success}
)

func TestSuite(t *testing.T) {
	t.Parallel()
	containers := must(gvisor.New(t.Context(), gvisor.Options{Host: testenv.Docker(t)}))
	t.Cleanup(func() { _ = containers.Close() })
	url := testenv.StartNATS(t, 1).URL()
	serve(t, url, &Worker{Engine: containers, Slots: 4})
	e := newEngine(t, url)
	if must(0, e.Find(t.Context())); fmt.Sprint(e.Info().Modules) != fmt.Sprint(containers.Info().Modules) {
		t.Errorf("it offers %v", e.Info())
	}
	enginetest.Run(t, e)
}

func TestLargeThingsCrossABrokenWireWhole(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	near, far := testenv.NewWire(t, url), testenv.NewWire(t, url)
	content := make([]byte, 6<<20+1)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	var cuts sync.WaitGroup
	defer cuts.Wait()
	lose := func(w *testenv.Wire) {
		w.Deaf.Store(true)
		cuts.Go(func() { testenv.Eventually(func() bool { return w.Dropped.Load() > 1<<20 }); w.Cut() })
	}
	serve(t, far.URL, &Worker{Slots: 1, Engine: script(func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		data := make([]byte, job.Inputs[1].Size)
		must(job.Inputs[1].Content.ReadAt(data, 0))
		answer := must(job.Ask(ctx, "echo", data))
		lose(near)
		must(job.Stdout.Write(answer))
		return engines.Outcome{Status: engines.Success, Files: []engines.File{{Name: job.Inputs[1].Name, Data: answer}}}, nil
	})})
	job, stdout := anyJob, sha256.New()
	job.Inputs = []engines.Input{{Name: "a", Size: 1, Content: strings.NewReader("a")}, {Name: "b *.>", Size: int64(len(content)), Content: bytes.NewReader(content)}}
	job.Stdout, job.Ask = stdout, func(_ context.Context, _ string, request []byte) ([]byte, error) { lose(far); return request, nil }
	o := must(newEngine(t, near.URL).Run(t.Context(), job))
	if len(o.Files) != 1 || !bytes.Equal(o.Files[0].Data, content) || [32]byte(stdout.Sum(nil)) != sha256.Sum256(content) {
		t.Errorf("%d files, or they or the output have changed", len(o.Files))
	}
}

func TestWorkGoesToAWorkerWithRoom(t *testing.T) {
	t.Parallel()
	url, release := testenv.StartNATS(t, 1).URL(), make(chan struct{})
	var running [2]atomic.Int32
	for i := range running {
		serve(t, url, &Worker{Slots: i + 1, Engine: script(func(context.Context, engines.Job) (engines.Outcome, error) {
			defer running[i].Add(-1)
			if n := running[i].Add(1); int(n) > i+1 {
				t.Errorf("a worker with %d slots has %d runs", i+1, n)
			}
			<-release
			return success, nil
		})})
	}
	var runs sync.WaitGroup
	for _, e := range []*Engine{newEngine(t, url), newEngine(t, url)} {
		for range 10 {
			runs.Go(func() { must(e.Run(t.Context(), anyJob)) })
		}
	}
	if !testenv.Eventually(func() bool { return running[0].Load() == 1 && running[1].Load() == 2 }) {
		t.Error("a slot stays empty")
	}
	hasty := NewEngine(dial(t, url), Options{QueueTimeout: 100 * time.Millisecond})
	if _, err := hasty.Run(t.Context(), anyJob); !errors.Is(err, engines.ErrUnavailable) || !strings.Contains(err.Error(), "serve.queue_timeout") {
		t.Error(err)
	}
	close(release)
	runs.Wait()
}

func TestWithNoWorker(t *testing.T) {
	t.Parallel()
	if _, err := newEngine(t, testenv.StartNATS(t, 1).URL()).Run(t.Context(), anyJob); !errors.Is(err, engines.ErrUnavailable) || !errors.Is(err, errNoWorker) {
		t.Error(err)
	}
}

func TestHangingUpHidesNoAttemptAndTheTraceCrosses(t *testing.T) {
	t.Parallel()
	url, attempt := testenv.StartNATS(t, 1).URL(), engines.Egress{Kind: "send", Destination: "unknown", Outside: true, Count: 2}
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	ctx, cancel := context.WithCancel(trace.ContextWithSpanContext(t.Context(), parent))
	serve(t, url, &Worker{Slots: 1, Engine: script(func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		if got := trace.SpanContextFromContext(ctx).TraceID(); got != parent.TraceID() {
			t.Errorf("the trace is %v", got)
		}
		cancel()
		<-ctx.Done()
		return engines.Outcome{Egress: []engines.Egress{attempt}}, ctx.Err()
	})})
	if o, err := newEngine(t, url).Run(ctx, anyJob); !errors.Is(err, context.Canceled) || len(o.Egress) != 1 || o.Egress[0] != attempt {
		t.Errorf("%v, %v", o.Egress, err)
	}
}

func TestWhenAnotherWorkerMightDoBetter(t *testing.T) {
	t.Parallel()
	gone := fmt.Errorf("gvisor %w: the container was lost", engines.ErrUnavailable)
	var ailing atomic.Bool
	for name, c := range map[string]struct {
		befall func(w *Worker, stop func()) error
		lost   bool
		says   string
	}{
		"it dies":          {func(w *Worker, _ func()) error { w.Conn.Close(); return nil }, true, "no longer connected"},
		"it is stopped":    {func(_ *Worker, stop func()) error { go stop(); return nil }, true, "shutting down"},
		"its Docker dies":  {func(*Worker, func()) error { ailing.Store(true); return gone }, true, "container was lost"},
		"a container dies": {func(*Worker, func()) error { return gone }, false, "gvisor is unavailable: the container was lost"},
	} {
		url, w, stop := testenv.StartNATS(t, 1).URL(), &Worker{Slots: 1}, make(chan func(), 1)
		ailing.Store(false)
		w.Check = func(context.Context) error { return map[bool]error{true: gone}[ailing.Load()] }
		w.Engine = script(func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
			if err := c.befall(w, <-stop); err != nil {
				return engines.Outcome{}, err
			}
			<-ctx.Done()
			return engines.Outcome{}, ctx.Err()
		})
		stop <- serve(t, url, w)
		e := newEngine(t, url)
		_, err := e.Run(t.Context(), anyJob)
		if _, lost := errors.AsType[*engines.LostError](err); lost != c.lost || !errors.Is(err, engines.ErrUnavailable) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
		e.staffed.Store(false)
		if err := e.Find(t.Context()); (err != nil) != c.lost {
			t.Errorf("%s, and then: %v", name, err)
		}
	}
}

func TestAWorkerStopsTheCodeOfAServerThatHasGone(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	e, w := newEngine(t, url), &Worker{Slots: 1}
	w.Engine = script(func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		e.conn.Close()
		<-ctx.Done()
		_ = e.Close()
		return engines.Outcome{}, ctx.Err()
	})
	serve(t, url, w)
	if _, err := e.Run(t.Context(), anyJob); err == nil || !testenv.Eventually(func() bool { return w.Busy() == 0 }) {
		t.Error(err)
	}
}
