//go:build compat

package compat

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// addReply adds a reply's status, media type and body.
func (f facts) addReply(t *testing.T, subject string, got reply, volatile []string) {
	t.Helper()
	f.add("%s: status %d", subject, got.status)
	if got.body == "" {
		return
	}
	f.add("%s: media type %s", subject, got.mediaType)
	if got.mediaType == "application/json" {
		f.addJSON(subject+": body", decode[any](t, got.body), volatile)
		return
	}
	f.add("%s: body = %q", subject, got.body)
}

// An exchange is a request to make. In its route and body, FILE stands for the ID of an upload.
type exchange struct {
	route string
	note  string // tells apart the requests to one route
	body  string
	// typesOnly is for a reply whose values depend on what is installed.
	typesOnly bool
}

// exchanges are made in order: later ones see what earlier ones did.
var exchanges = []exchange{
	{
		route: "POST /v1/run",
		note:  "with every field",
		body: `{"code": "import mayfly; mayfly.display('shown'); print(input(), open('a').read(), open('b').read())` +
			`\nopen('out', 'w').write('x'); rows = len(mayfly.read_csv('sales.csv')); {'rows': rows}",
			"stdin": "typed", "engine": "wasm", "timeout_ms": 20000, "memory_bytes": 268435456, "notebook": "n",
			"user": "ana", "files": [{"name": "a", "text": "A"}, {"name": "b", "base64": "Qg=="}, {"id": "FILE"}]}`,
	},
	{route: "POST /v1/run", note: "failing", body: `{"code": "rows / 0", "notebook": "n", "user": "ana"}`},
	{route: "POST /v1/run", note: "denied", body: `{"code": "import subprocess"}`},
	{route: "POST /v1/run", note: "malformed", body: `{}`},
	{route: "POST /v1/explain", body: `{"code": "import json"}`},
	{route: "GET /v1/engines", typesOnly: true},

	{route: "POST /v1/files?name=more.txt&user=ana", body: "more"},
	{route: "GET /v1/files?user=ana"},
	{route: "GET /v1/files/FILE?user=ana"},
	{route: "GET /v1/files/FILE", note: "of another user"},
	{route: "GET /v1/files/FILE/content?user=ana"},
	{route: "GET /v1/files/FILE/describe?user=ana&options=%7B%22header%22%3Afalse%7D"},
	{route: "DELETE /v1/files/FILE?user=ana"},
	{route: "GET /v1/files/FILE?user=ana", note: "once deleted"},

	{route: "GET /v1/notebooks?user=ana"},
	{route: "POST /v1/notebooks/n/rollback?before=2&user=ana"},
	{route: "GET /v1/notebooks/n?user=ana"},
	{route: "DELETE /v1/notebooks/n?user=ana"},
	{route: "GET /v1/notebooks/n?user=ana", note: "once deleted"},

	{route: "GET /healthz"},
	{route: "HEAD /healthz"},
	{route: "GET /readyz"},
	{route: "GET /v1/run"},
	{route: "GET /no/such/route"},

	{route: "GET /v1/ping"},
	{
		route: "POST /run_code",
		body: `{"code": "open('out', 'w').write(input() + open('a').read()); print('done')", "language": "python",
			"stdin": "typed", "files": {"a": "QQ=="}, "fetch_files": ["out"], "run_timeout": 20}`,
	},
	{route: "POST /run_code", note: "failing", body: `{"code": "raise SystemExit(3)", "language": "python"}`},
	{route: "POST /run_code", note: "in C++", body: `{"code": "", "language": "cpp"}`},

	{route: "GET /health"},
	{
		route: "POST /v1/sandbox/run",
		body:  `{"language": "python3", "preload": "x = 6", "code": "print(x * 7)", "enable_network": false}`,
	},
	{route: "POST /v1/sandbox/run", note: "in JavaScript", body: `{"language": "nodejs", "code": "1"}`},
	{route: "GET /v1/sandbox/dependencies?language=python3", typesOnly: true},
}

func TestRoutes(t *testing.T) {
	m := newInstall(t)
	key := strings.TrimSpace(m.run("keys", "create", "app", "--end-users", "--metrics"))
	anonymous := m.serve()
	s := anonymous.as(key)
	withFile := strings.NewReplacer("FILE", s.upload("&user=ana"))

	found := facts{}
	for _, e := range exchanges {
		subject := strings.TrimSpace(e.route + " " + e.note)
		route := withFile.Replace(e.route)
		body := withFile.Replace(e.body)
		found.add("%s: status %d with no key", subject, anonymous.send(route, body).status)

		got := s.send(route, body, "Content-Type", "application/json")
		if e.typesOnly {
			found.add("%s: status %d", subject, got.status)
			found.addTypes(subject+": body", decode[any](t, got.body))
			continue
		}
		found.addReply(t, subject, got, volatile)
	}

	found.add("X-Api-Key: status %d", anonymous.send("GET /v1/files", "", "X-Api-Key", key).status)
	describeStream(s, found)
	describeMetrics(s, found)
	found.check(t, "routes.txt")
}

var serverSentEvent = regexp.MustCompile(`(?m)^event: (.*)\ndata: (.*)$`)

func describeStream(s *server, found facts) {
	const request = `{"code": "import os; os.write(1, b'out'); os.write(2, b'err')"}`
	got := s.send("POST /v1/run", request, "Accept", "text/event-stream")
	found.add("stream: media type %s", got.mediaType)
	for _, event := range serverSentEvent.FindAllStringSubmatch(got.body, -1) {
		found.addJSON(fmt.Sprintf("stream: event %s: data", event[1]), decode[any](s.t, event[2]), volatile)
	}
}

var (
	metricSample = regexp.MustCompile(`(?m)^(mayfly_\w+)(\{.*\})? `)
	metricLabel  = regexp.MustCompile(`(\w+)="`)
)

func describeMetrics(s *server, found facts) {
	text := s.expect(http.StatusOK, "GET /metrics", "")
	for _, sample := range metricSample.FindAllStringSubmatch(text, -1) {
		found.add("metric %s exists", sample[1])
		for _, label := range metricLabel.FindAllStringSubmatch(sample[2], -1) {
			// OpenTelemetry's own labels are not ours to keep.
			if !strings.HasPrefix(label[1], "otel_") {
				found.add("metric %s has the label %s", sample[1], label[1])
			}
		}
	}
}
