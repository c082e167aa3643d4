package mayfly_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

// trail reads the records as another process would.
func trail(t *testing.T, dir string) (records []store.Record) {
	t.Helper()
	s, err := sqlite.Open(t.Context(), dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for record, err := range s.Records(t.Context(), store.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

func TestEveryRunIsRecordedBeforeItsReply(t *testing.T) {
	dir := t.TempDir()
	sandbox := start(t, func(c *mayfly.Config) { c.Store.Dir = dir })
	const code = "raise KeyError(open('a').read())"
	result := run(t, sandbox, mayfly.Request{Code: code, User: "ana", Files: []mayfly.File{{Name: "a", Data: []byte("private")}}}, mayfly.StatusFailed)
	run(t, sandbox, mayfly.Request{Code: "import socket"}, mayfly.StatusDenied)
	ctx, cancel := context.WithCancel(t.Context())
	_, _ = sandbox.Run(ctx, mayfly.Request{Code: "print()\nwhile True: pass", Stream: func(mayfly.Event) { cancel() }})

	records := trail(t, dir)
	var summary []string
	for _, r := range records {
		summary = append(summary, strings.Join([]string{r.User, r.Verdict, r.Rule, r.Engine, r.Status, r.ErrorType}, ","))
	}
	if want := []string{"ana,allowed,,wasm,failed,KeyError", "local,denied,network,,denied,Denied", "local,allowed,,wasm,cancelled,"}; !slices.Equal(summary, want) {
		t.Fatalf("the records are %q", summary)
	}
	first := records[0]
	if first.ID != result.ID || first.CodeSHA256 != digest.Text(code) || first.InputsSHA256 != digest.Text(digest.Text("private")+"  a\n") || first.Usage != result.Usage {
		t.Errorf("%+v", first)
	}
	if text := fmt.Sprint(records); strings.Contains(text, "private") || strings.Contains(text, "raise") {
		t.Errorf("code or data is in %s", text)
	}
}

func TestWhoIsBanned(t *testing.T) {
	dir, docker := t.TempDir(), testenv.Docker(t)
	host, port := testenv.Outside(t)
	adjust := func(c *mayfly.Config) {
		c.Store.Dir, c.GVisor.Host, c.Policy.Screen, c.Bans.Threshold = dir, docker, false, 2
	}
	sandbox := start(t, adjust)
	connect := fmt.Sprintf("import socket; socket.socket().connect_ex((%q, %d))", host, port)
	fetch := fmt.Sprintf("import urllib.request as u\nfor _ in range(2):\n try: u.urlopen('https://me:pw@%s:%d/?q=data')\n except OSError: pass", host, port)
	lookUp := "import socket\nfor _ in range(2):\n try: socket.gethostbyname('name.invalid')\n except OSError: pass"
	for _, request := range []mayfly.Request{
		{User: "app/eve", Engine: "gvisor", Code: connect},
		{User: "app/eve", Engine: "gvisor", Code: connect},
		{User: "local", Engine: "gvisor", Code: connect + "\n" + connect},
		{User: "curious", Engine: "gvisor", Code: lookUp},
		{User: "curious", Engine: "wasm", Code: fetch},
	} {
		run(t, sandbox, request, mayfly.StatusSuccess)
	}
	records := trail(t, dir)
	for i, want := range []string{"connect " + host, "connect " + host, "connect " + host, "lookup 127.0.0.1:53", "lookup https://" + host} {
		contains(t, fmt.Sprint(records[i].Egress), want)
	}

	restarted := start(t, adjust)
	contains(t, run(t, restarted, mayfly.Request{User: "app/eve"}, mayfly.StatusDenied).Error.Message, "is banned until", records[1].ID)
	run(t, restarted, mayfly.Request{User: "app/eve/child"}, mayfly.StatusDenied)
	for _, user := range []string{"app", "app/evelyn", "local", "curious"} {
		run(t, restarted, mayfly.Request{User: user}, mayfly.StatusSuccess)
	}
}

func TestTelemetry(t *testing.T) {
	spans, metrics := tracetest.NewSpanRecorder(), metric.NewManualReader()
	tracers := trace.NewTracerProvider(trace.WithSpanProcessor(spans))
	defer tracers.Shutdown(t.Context()) //nolint:errcheck // a recorder cannot fail
	otel.SetTracerProvider(tracers)
	otel.SetMeterProvider(metric.NewMeterProvider(metric.WithReader(metrics)))
	run(t, start(t, func(*mayfly.Config) {}), mayfly.Request{Code: "raise KeyError('private')"}, mayfly.StatusFailed)

	ended := spans.Ended()
	root := ended[len(ended)-1]
	var names []string
	for _, span := range ended {
		if names = append(names, span.Name()); span.SpanContext().TraceID() != root.SpanContext().TraceID() {
			t.Errorf("%s is in another trace", span.Name())
		}
	}
	if got := strings.Join(names, " "); got != "admit screen route run sanitize audit kernel_execution" || root.InstrumentationScope().Name != "agent.kernel.audit" {
		t.Errorf("the spans are %s", got)
	}
	text := fmt.Sprint(root.Events(), root.Attributes(), root.Status())
	if contains(t, text, "exception", "KeyError"); strings.Contains(text, "private") {
		t.Errorf("code or data is in %s", text)
	}
	var collected metricdata.ResourceMetrics
	if err := metrics.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	contains(t, fmt.Sprint(collected.ScopeMetrics), "mayfly.runs", "mayfly.run.duration")
}
