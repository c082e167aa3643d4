package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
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

// serve returns once the cluster can see the worker.
func serve(t *testing.T, url string, w *Worker) (stop func()) {
	w.Conn = dial(t, url)
	w.Dir = t.TempDir()
	if w.Check == nil {
		w.Check = func(context.Context) error { return nil }
	}

	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { must(0, w.Serve(ctx)) })
	stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(stop)

	testenv.Eventually(func() bool { return w.Ready() == nil })
	must(0, w.Conn.Flush())
	return stop
}

// A script is an engine for the tests in which only the way to the worker matters.
type script func(context.Context, engines.Job) (engines.Outcome, error)

func (s script) Info() engines.Info { return engines.Info{Python: "3.13"} }
func (s script) Close() error       { return nil }

func (s script) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return s(ctx, job)
}

// remoteScript returns an engine whose one worker runs the script.
func remoteScript(t *testing.T, s script) *Engine {
	url := testenv.StartNATS(t, 1).URL()
	serve(t, url, &Worker{Slots: 1, Engine: s})
	return newEngine(t, url)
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
	must(0, e.Find(t.Context()))
	if !slices.Equal(e.Info().Modules, containers.Info().Modules) {
		t.Errorf("it offers %v", e.Info())
	}
	enginetest.Run(t, e)
}

func TestLargeThingsCrossABrokenWireWhole(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	serverWire := testenv.NewWire(t, url)
	workerWire := testenv.NewWire(t, url)
	content := make([]byte, 6<<20+1)
	must(rand.NewChaCha8([32]byte{}).Read(content))

	// loseData drops a megabyte that is on its way over the wire, and then cuts the connection.
	var cuts sync.WaitGroup
	defer cuts.Wait()
	loseData := func(w *testenv.Wire) {
		w.Deaf.Store(true)
		cuts.Go(func() {
			testenv.Eventually(func() bool { return w.Dropped.Load() > 1<<20 })
			w.Cut()
		})
	}

	echo := func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		data := make([]byte, job.Inputs[1].Size)
		must(job.Inputs[1].Content.ReadAt(data, 0))
		answer := must(job.Ask(ctx, "echo", data))
		loseData(serverWire)
		must(job.Stdout.Write(answer))
		file := engines.File{Name: job.Inputs[1].Name, Data: answer}
		return engines.Outcome{Status: engines.Success, Files: []engines.File{file}}, nil
	}
	serve(t, workerWire.URL, &Worker{Slots: 1, Engine: script(echo)})

	stdout := sha256.New()
	job := anyJob
	job.Inputs = []engines.Input{
		{Name: "a", Size: 1, Content: strings.NewReader("a")},
		{Name: "b *.>", Size: int64(len(content)), Content: bytes.NewReader(content)},
	}
	job.Stdout = stdout
	job.Ask = func(_ context.Context, _ string, request []byte) ([]byte, error) {
		loseData(workerWire)
		return request, nil
	}

	outcome := must(newEngine(t, serverWire.URL).Run(t.Context(), job))
	if len(outcome.Files) != 1 || !bytes.Equal(outcome.Files[0].Data, content) {
		t.Errorf("there are %d files, or the file has changed", len(outcome.Files))
	}
	if [32]byte(stdout.Sum(nil)) != sha256.Sum256(content) {
		t.Error("the output has changed")
	}
}

func TestWorkGoesToAWorkerWithAFreeSlot(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	release := make(chan struct{})
	var running [2]atomic.Int32
	for i := range running {
		slots := i + 1
		hold := func(context.Context, engines.Job) (engines.Outcome, error) {
			defer running[i].Add(-1)
			if n := running[i].Add(1); int(n) > slots {
				t.Errorf("a worker with %d slots has %d runs", slots, n)
			}
			<-release
			return success, nil
		}
		serve(t, url, &Worker{Slots: slots, Engine: script(hold)})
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
	_, err := hasty.Run(t.Context(), anyJob)
	if !errors.Is(err, engines.ErrUnavailable) || !strings.Contains(err.Error(), "serve.queue_timeout") {
		t.Error(err)
	}
	close(release)
	runs.Wait()
}

func TestWithNoWorker(t *testing.T) {
	t.Parallel()
	_, err := newEngine(t, testenv.StartNATS(t, 1).URL()).Run(t.Context(), anyJob)
	if !errors.Is(err, engines.ErrUnavailable) || !errors.Is(err, errNoWorker) {
		t.Error(err)
	}
}

func TestATrapIsToldFromAnExit(t *testing.T) {
	t.Parallel()
	e := remoteScript(t, func(_ context.Context, job engines.Job) (engines.Outcome, error) {
		exception := &engines.Exception{Type: "SystemError"}
		trapped := job.Code == "trap"
		return engines.Outcome{Status: engines.Failed, ExitCode: 134, Exception: exception, Trapped: trapped}, nil
	})
	for code, want := range map[string]bool{"trap": true, "exit": false} {
		job := anyJob
		job.Code = code
		if outcome := must(e.Run(t.Context(), job)); outcome.Trapped != want {
			t.Errorf("%s: %+v", code, outcome)
		}
	}
}

func TestHangingUpHidesNoAttemptAndTheTraceCrosses(t *testing.T) {
	t.Parallel()
	attempt := engines.Egress{Kind: "send", Destination: "unknown", Outside: true, Count: 2}
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	ctx, hangUp := context.WithCancel(trace.ContextWithSpanContext(t.Context(), parent))
	e := remoteScript(t, func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		if got := trace.SpanContextFromContext(ctx).TraceID(); got != parent.TraceID() {
			t.Errorf("the trace is %v", got)
		}
		hangUp()
		<-ctx.Done()
		return engines.Outcome{Egress: []engines.Egress{attempt}}, ctx.Err()
	})

	outcome, err := e.Run(ctx, anyJob)
	if !errors.Is(err, context.Canceled) || !slices.Equal(outcome.Egress, []engines.Egress{attempt}) {
		t.Errorf("%v, %v", outcome.Egress, err)
	}
}

// A victim is a worker to which something happens during a run.
type victim struct {
	*Worker
	stop       func()
	dockerDown atomic.Bool
}

var errContainerLost = fmt.Errorf("gvisor %w: the container was lost", engines.ErrUnavailable)

// startVictim starts a worker whose runs fail with the error of the mishap, or else wait until they are ended.
func startVictim(t *testing.T, url string, mishap func(*victim) error) {
	v := &victim{Worker: &Worker{Slots: 1}}
	v.Check = func(context.Context) error {
		if v.dockerDown.Load() {
			return errContainerLost
		}
		return nil
	}
	started := make(chan struct{})
	v.Engine = script(func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		<-started
		if err := mishap(v); err != nil {
			return engines.Outcome{}, err
		}
		<-ctx.Done()
		return engines.Outcome{}, ctx.Err()
	})
	v.stop = serve(t, url, v.Worker)
	close(started)
}

func TestWhenAnotherWorkerMightDoBetter(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		mishap func(*victim) error
		lost   bool
		says   string
	}{
		"it dies": {
			mishap: func(v *victim) error {
				v.Conn.Close()
				return nil
			},
			lost: true,
			says: "no longer connected",
		},
		"it is stopped": {
			mishap: func(v *victim) error {
				go v.stop()
				return nil
			},
			lost: true,
			says: "shutting down",
		},
		"its Docker dies": {
			mishap: func(v *victim) error {
				v.dockerDown.Store(true)
				return errContainerLost
			},
			lost: true,
			says: "container was lost",
		},
		"a container dies": {
			mishap: func(*victim) error { return errContainerLost },
			says:   "gvisor is unavailable: the container was lost",
		},
	}
	for name, c := range cases {
		url := testenv.StartNATS(t, 1).URL()
		startVictim(t, url, c.mishap)
		e := newEngine(t, url)

		_, err := e.Run(t.Context(), anyJob)
		_, lost := errors.AsType[*engines.LostError](err)
		if lost != c.lost || !errors.Is(err, engines.ErrUnavailable) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
		e.hadWorker.Store(false)
		if err := e.Find(t.Context()); (err != nil) != c.lost {
			t.Errorf("%s, and then: %v", name, err)
		}
	}
}

func TestAWorkerStopsTheCodeOfAServerThatHasGone(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	e := newEngine(t, url)
	w := &Worker{Slots: 1}
	w.Engine = script(func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		e.conn.Close()
		<-ctx.Done()
		_ = e.Close()
		return engines.Outcome{}, ctx.Err()
	})
	serve(t, url, w)

	if _, err := e.Run(t.Context(), anyJob); err == nil {
		t.Error("the run succeeded")
	}
	if !testenv.Eventually(func() bool { return w.Busy() == 0 }) {
		t.Error("the code still runs")
	}
}
