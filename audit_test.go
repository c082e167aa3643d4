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
	failing := mayfly.Request{Code: code, User: "ana", Files: []mayfly.File{{Name: "a", Data: []byte("private")}}}
	result := run(t, sandbox, failing, mayfly.StatusFailed)
	run(t, sandbox, mayfly.Request{Code: "import socket"}, mayfly.StatusDenied)
	ctx, cancel := context.WithCancel(t.Context())
	_, _ = sandbox.Run(ctx, mayfly.Request{Code: "print()\nwhile True: pass", Stream: func(mayfly.Event) { cancel() }})

	records := trail(t, dir)
	var summary []string
	for _, r := range records {
		fields := []string{r.User, r.Verdict, r.Rule, r.Engine, r.Status, r.ErrorType}
		summary = append(summary, strings.Join(fields, ","))
	}
	want := []string{
		"ana,allowed,,wasm,failed,KeyError",
		"local,denied,network,,denied,Denied",
		"local,allowed,,wasm,cancelled,",
	}
	if !slices.Equal(summary, want) {
		t.Fatalf("the records are %q", summary)
	}

	first := records[0]
	if first.ID != result.ID || first.Usage != result.Usage {
		t.Errorf("%+v", first)
	}
	if first.CodeSHA256 != digest.Text(code) || first.InputsSHA256 != digest.Text(digest.Text("private")+"  a\n") {
		t.Errorf("%+v", first)
	}
	if text := fmt.Sprint(records); strings.Contains(text, "private") || strings.Contains(text, "raise") {
		t.Errorf("code or data is in %s", text)
	}
}

// These programs try the network. The first two take a host and a port.
const (
	connectCode = "import socket; socket.socket().connect_ex((%q, %d))"

	fetchTwiceCode = `import urllib.request as u
for _ in range(2):
    try: u.urlopen('https://me:pw@%s:%d/?q=data')
    except OSError: pass`

	lookUpTwiceCode = `import socket
for _ in range(2):
    try: socket.gethostbyname('name.invalid')
    except OSError: pass`
)

func TestWhoIsBanned(t *testing.T) {
	dir := t.TempDir()
	docker := testenv.Docker(t)
	host, port := testenv.Outside(t)
	adjust := func(c *mayfly.Config) {
		c.Store.Dir = dir
		c.GVisor.Host = docker
		c.Policy.Screen = false
		c.Bans.Threshold = 2
	}
	sandbox := start(t, adjust)
	connect := fmt.Sprintf(connectCode, host, port)
	attempts := []struct {
		user, engine, code string
		recorded           string
	}{
		{user: "app/eve", engine: "gvisor", code: connect, recorded: "connect " + host},
		{user: "app/eve", engine: "gvisor", code: connect, recorded: "connect " + host},
		{user: "local", engine: "gvisor", code: connect + "\n" + connect, recorded: "connect " + host},
		{user: "curious", engine: "gvisor", code: lookUpTwiceCode, recorded: "lookup 127.0.0.1:53"},
		{
			user: "curious", engine: "wasm", code: fmt.Sprintf(fetchTwiceCode, host, port),
			recorded: "lookup https://" + host,
		},
	}
	for _, a := range attempts {
		run(t, sandbox, mayfly.Request{User: a.user, Engine: a.engine, Code: a.code}, mayfly.StatusSuccess)
	}
	records := trail(t, dir)
	for i, a := range attempts {
		contains(t, fmt.Sprint(records[i].Egress), a.recorded)
	}

	restarted := start(t, adjust)
	denied := run(t, restarted, mayfly.Request{User: "app/eve"}, mayfly.StatusDenied)
	contains(t, denied.Error.Message, "is banned until", records[1].ID)
	run(t, restarted, mayfly.Request{User: "app/eve/child"}, mayfly.StatusDenied)
	for _, user := range []string{"app", "app/evelyn", "local", "curious"} {
		run(t, restarted, mayfly.Request{User: user}, mayfly.StatusSuccess)
	}
}

func TestTelemetry(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	tracers := trace.NewTracerProvider(trace.WithSpanProcessor(spans))
	defer tracers.Shutdown(t.Context()) //nolint:errcheck // a recorder cannot fail
	otel.SetTracerProvider(tracers)
	metrics := metric.NewManualReader()
	otel.SetMeterProvider(metric.NewMeterProvider(metric.WithReader(metrics)))
	sandbox := start(t, func(*mayfly.Config) {})
	run(t, sandbox, mayfly.Request{Code: "raise KeyError('private')"}, mayfly.StatusFailed)

	ended := spans.Ended()
	root := ended[len(ended)-1]
	var names []string
	for _, span := range ended {
		names = append(names, span.Name())
		if span.SpanContext().TraceID() != root.SpanContext().TraceID() {
			t.Errorf("%s is in another trace", span.Name())
		}
	}
	if got := strings.Join(names, " "); got != "admit screen route run sanitize audit kernel_execution" {
		t.Errorf("the spans are %s", got)
	}
	if scope := root.InstrumentationScope().Name; scope != "agent.kernel.audit" {
		t.Errorf("the scope is %s", scope)
	}

	text := fmt.Sprint(root.Events(), root.Attributes(), root.Status())
	contains(t, text, "exception", "KeyError")
	if strings.Contains(text, "private") {
		t.Errorf("code or data is in %s", text)
	}

	var collected metricdata.ResourceMetrics
	if err := metrics.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	contains(t, fmt.Sprint(collected.ScopeMetrics), "mayfly.runs", "mayfly.run.duration")

	spans.Reset()
	run(t, sandbox, mayfly.Request{Code: "echo(text='private')", Tools: newApplication().tools()}, mayfly.StatusSuccess)
	call := spans.Ended()[3]
	var described []string
	for _, attribute := range call.Attributes() {
		described = append(described, attribute.Value.String())
	}
	want := fmt.Sprint("echo success 18 ", digest.Text(`{"text":"private"}`), " 18")
	if call.Name() != "tool" || strings.Join(described, " ") != want {
		t.Errorf("the span %s has %v", call.Name(), described)
	}
}
