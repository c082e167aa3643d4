package pipeline_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

const secret = "s3cr3t-value"

var success = engines.Outcome{Status: engines.Success}

// A fixture is a pipeline with three scripted targets. A test may change any field before it first runs something.
type fixture struct {
	base, data, container *scripted.Engine
	// connect is called when the container is first wanted. Its error makes the container unavailable.
	connect func(context.Context) error
	args    pipeline.Args
	store   *recordingStore

	t        *testing.T
	pipeline func() *pipeline.Pipeline
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{
		t:       t,
		base:    &scripted.Engine{Offer: engines.Info{Name: "wasm", Modules: strings.Fields("json socket")}},
		data:    &scripted.Engine{Offer: engines.Info{Name: "wasm", Modules: strings.Fields("json pandas socket")}},
		connect: func(context.Context) error { return nil },
		store:   &recordingStore{Store: teststore.Open(t)},
	}
	f.container = &scripted.Engine{Offer: engines.Info{
		Name:    "gvisor",
		Modules: strings.Fields("json pandas scipy socket"),
		Threads: true,
	}}
	f.args = pipeline.Args{
		Rules:     policy.Rules{Screen: &policy.Screen{}},
		Sanitizer: pipeline.Sanitizer{Sanitizer: policy.NewSanitizer([]string{secret})},
		Store:     f.store,
		Notebooks: notebook.NewStore(f.store, notebook.Limits{Bytes: 1 << 20, Files: 10, Count: 10, Steps: 10}),
		Tables:    table.NewCache(0),
		Logger:    slog.New(slog.DiscardHandler),
		Limits: pipeline.Limits{
			Job:        engines.Limits{Time: time.Minute, Memory: 64 << 20, Value: 1000},
			Code:       1000,
			Stdin:      1000,
			Output:     1000,
			InputBytes: 1 << 20,
			InputFiles: 10,
		},
		Audit: pipeline.AuditSettings{Enabled: true},
	}
	f.pipeline = sync.OnceValue(f.start)
	return f
}

func (f *fixture) start() *pipeline.Pipeline {
	offer := func() (engines.Info, bool) { return f.data.Offer, true }
	load := func(context.Context) (engines.Engine, error) { return f.data, nil }
	connect := func(ctx context.Context) (engines.Engine, error) { return f.container, f.connect(ctx) }
	f.args.Targets = targets.List{
		{
			Target: policy.Target{Name: "base", Engine: "wasm", Info: f.base.Offer, Availability: policy.Available},
			Source: targets.Ready(f.base),
		},
		{
			Target: policy.Target{Name: "data", Engine: "wasm", Info: f.data.Offer, Ported: true},
			Source: targets.NewRuntime("data", offer, load),
		},
		{
			Target: policy.Target{Name: "gvisor", Engine: "gvisor", Info: f.container.Offer, Extensible: true},
			Source: targets.NewConnector(connect),
		},
	}
	p := pipeline.New(f.args)
	f.t.Cleanup(func() { _ = p.Close() })
	return p
}

// run runs a request that must end with the given status.
func (f *fixture) run(request pipeline.Request, want engines.Status) *pipeline.Result {
	f.t.Helper()
	result, err := f.pipeline().Run(f.t.Context(), request)
	if err != nil {
		f.t.Fatal(err)
	}
	if result.Status != want {
		f.t.Fatalf("the status is %s, want %s: %+v", result.Status, want, result.Error)
	}
	return result
}

// fail runs a request that must have no result, and returns its error.
func (f *fixture) fail(request pipeline.Request) error {
	f.t.Helper()
	result, err := f.pipeline().Run(f.t.Context(), request)
	if err == nil || result != nil {
		f.t.Fatalf("got %+v and the error %v", result, err)
	}
	return err
}

// expectRuns checks how often the code was started on each target.
func (f *fixture) expectRuns(base, data, container int) {
	f.t.Helper()
	got := [3]int{len(f.base.Ran()), len(f.data.Ran()), len(f.container.Ran())}
	if want := [3]int{base, data, container}; got != want {
		f.t.Errorf("the runs on each target were %v, want %v", got, want)
	}
}

// onlyRecord returns the audit record of the one run so far.
func (f *fixture) onlyRecord() store.Record {
	f.t.Helper()
	if len(f.store.records) != 1 {
		f.t.Fatalf("the records are %+v", f.store.records)
	}
	return f.store.records[0]
}

// A recordingStore keeps audit records where a test can see them.
type recordingStore struct {
	store.Store
	appendErr error

	mutex   sync.Mutex
	records []store.Record
}

func (s *recordingStore) Append(_ context.Context, record store.Record) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.records = append(s.records, record)
	return s.appendErr
}

// asking returns a script that asks one question, and then succeeds.
func asking(name, request string) scripted.Script {
	return func(g *scripted.Guest) (engines.Outcome, error) {
		_, _ = g.Ask(name, request)
		return success, nil
	}
}

// ending returns a script that ends at once with the outcome.
func ending(outcome engines.Outcome) scripted.Script {
	return func(*scripted.Guest) (engines.Outcome, error) { return outcome, nil }
}

func failure(kind, message string) engines.Outcome {
	return engines.Outcome{
		Status:    engines.Failed,
		ExitCode:  1,
		Exception: &engines.Exception{Type: kind, Message: message},
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}
