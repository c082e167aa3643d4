package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// private is in the code, data, paths and headers of the requests here, and must be in no line.
const private = "Hush"

// A loggedServer is a server whose log a test can read.
type loggedServer struct {
	*server
	log *testenv.Log
}

func startLogged(t *testing.T) loggedServer {
	config := testConfig(t)
	config.Limits.Code = 1000
	config.Serve.RequestBytes = 4 << 10
	config.Audit.Content = true
	kept := must(mayfly.OpenStore(t.Context(), config))
	log := &testenv.Log{}
	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	sandbox := must(mayfly.NewWithOptions(t.Context(), config, mayfly.Options{Store: kept, Logger: logger}))
	t.Cleanup(func() {
		check(sandbox.Close())
		check(kept.Close())
	})
	s := &server{config: config, sandbox: sandbox, store: kept}
	return loggedServer{server: s.another(t), log: log}
}

// ask returns the ID of a request, once it has had its whole reply.
func (s loggedServer) ask(line, body string, headers ...string) string {
	response := s.open(line, strings.NewReader(body), append(headers, web.IDHeader+": "+private)...)
	defer response.Body.Close()
	readAll(response.Body)
	for response.Request.Response != nil {
		response = response.Request.Response // the first reply was a redirection
	}
	return response.Header.Get(web.IDHeader)
}

// expectLines checks that a request has just these lines, each of which has all the words of one text.
func (s loggedServer) expectLines(id string, want ...string) {
	s.t.Helper()
	var lines []string
	testenv.Eventually(func() bool {
		lines = nil
		for line := range strings.Lines(s.log.String()) {
			if strings.Contains(line, " request="+id+" ") {
				lines = append(lines, line)
			}
		}
		return id == "" || len(lines) >= len(want)
	})
	if len(lines) != len(want) {
		s.t.Errorf("want %q for the request %q, got %q", want, id, lines)
		return
	}
	for i, line := range lines {
		for word := range strings.FieldsSeq(want[i]) {
			if !strings.Contains(line, word) {
				s.t.Errorf("no %s in %s", word, line)
			}
		}
	}
}

func TestEveryReplyHasAnIDThatFindsItsLine(t *testing.T) {
	s := startLogged(t)
	key := s.newKey(mayfly.Key{User: "app", EndUsers: true})
	must(s.state.AddBan(t.Context(), "app/bo", private, 0))

	const (
		ran     = "msg=run run= key=key- queue_ms= wall_ms= code_ms= "
		refused = "msg=refusal status=refused client=127.0.0.1 wall_ms= "
		named   = `{"code": "raise type('Hush', (Exception,), {})('Hush')"}`
	)
	cases := []struct{ line, body, want string }{
		{
			line: "POST /v1/run",
			body: `{"code": "print('Hush')", "user": "a \"b\" status=x", "notebook": "Hush"}`,
			want: ran + `INFO route="POST /v1/run" user="app/a \"b\" status=x" status=success engine=wasm`,
		},
		{line: "POST /v1/run", body: `{"code": "\nint('Hush')"}`, want: ran + "error_type=ValueError error_line=2"},
		{line: "POST /v1/run", body: named, want: ran + "status=failed error_type=Other"},
		{line: "POST /v1/run", body: `{"code": "import socket as Hush"}`, want: ran + "WARN denied rule=network"},
		{line: "POST /v1/run", body: `{"code": "1", "user": "bo"}`, want: ran + "WARN user=app/bo rule=ban"},
		{line: "POST /v1/run", body: `{"Hush": 1}`, want: refused + "WARN user=app InvalidRequest http_status=400"},
		{line: "POST /v1/run", body: `{"code": "", "engine": "Hush", "user": "cy"}`, want: refused + "user=app/cy"},
		{line: "POST /v1/run", body: codeOf(2000), want: refused + "limit=limits.code"},
		{line: "POST /v1/run", body: codeOf(5000), want: refused + "TooLarge limit=serve.request_bytes"},
		{line: "POST /run_code", body: `{"code": "", "language": "python"}`, want: ran + "/run_code"},
		{line: "POST /run_code", body: `{"code": "", "language": "Hush"}`, want: refused + "/run_code"},
		{line: difyRun, body: difyBody("'Hush'"), want: ran + "/v1/sandbox/run status=success"},
		{line: difyRun, body: `{"language": "Hush"}`, want: refused + "/v1/sandbox/run InvalidRequest"},
		{line: "POST /mcp", body: toolCall(named), want: ran + "/mcp status=failed"},
		{line: "POST /mcp", body: toolCall(`{"Hush": 1}`), want: refused + "/mcp http_status=200"},
		{line: "POST /mcp", body: `{"Hush": 1}`, want: refused + "/mcp http_status=400"},
		{line: "POST /v1/files?name=Hush", body: private, want: "INFO msg=request user=app http_status=201"},
		{line: "GET /v1/notebooks/Hush", want: refused + "INFO /v1/notebooks/{name} NotFound"},
		{line: "GET /Hush?token=Hush", want: refused + "route=/ http_status=404"},
		{line: "Hush /v1/run", want: refused + "route=/v1/run http_status=405"},
		{line: "GET /Hush/../healthz", want: "msg=request http_status=30"},
		{line: "GET /healthz", want: "DEBUG msg=request"},
	}
	for _, c := range cases {
		s.expectLines(s.ask(c.line, c.body, append([]string{key}, headersFor(c.line)...)...), c.want)
	}
	s.expectLines(s.ask("POST /v1/run", small, key, acceptEvents), ran+"status=success")
	s.expectLines(s.ask("POST /v1/run", small, "X-Api-Key: Hush"), refused+"Unauthorized revoked http_status=401")

	sandbox := s.newE2B("{}", key)
	s.expectLines(s.ask("POST /execute", named, sandbox.headers()...), ran+"/execute user=app")
	s.expectLines(s.ask("POST /execute", `{"language": "Hush"}`, sandbox.headers()...), refused+"/execute")

	slow := s.newKey(mayfly.Key{User: "slow", Rate: 0.001})
	s.ask("GET /v1/files", "", slow)
	s.expectLines(s.ask("POST /run_code", small, slow), refused+"user=slow RateLimited second http_status=504")

	checkLinesOfTools(s, key)
	checkLinesOfAFullQueue(s, key)
	checkLinesOfAKernel(s, key)

	_, secret, _ := strings.Cut(key, "Bearer ")
	for line := range strings.Lines(s.log.String()) {
		if strings.Contains(line, private) || strings.Contains(line, secret) || strings.Contains(line, sandbox.Token) {
			t.Errorf("this line has what a client sent: %s", line)
		}
	}
}

func headersFor(line string) []string {
	if line == "POST /mcp" {
		return mcpHeaders
	}
	return nil
}

func codeOf(bytes int) string { return `{"code": "` + strings.Repeat("#", bytes) + `"}` }

// A run that waits is logged when it ends, under the request that began it.
func checkLinesOfTools(s loggedServer, key string) {
	const body = `{"code": "look()", "tools": [{"name": "look"}]}`
	response := s.open("POST /v1/run", strings.NewReader(body), key)
	defer response.Body.Close()
	run := idOf(readAll(response.Body))
	first := response.Header.Get(web.IDHeader)
	s.expectLines(first, "msg=request")

	resume := s.ask("POST /v1/runs/"+run+"/resume", `{"results": [{"id": "call_1", "error": "Hush"}]}`, key)
	s.expectLines(resume, "msg=request /resume")
	s.expectLines(first, "msg=request", "msg=run error_type=ToolError run="+run)
}

func checkLinesOfAFullQueue(s loggedServer, key string) {
	s.server = s.with(s.t, func(c *mayfly.Config) {
		c.Serve.Workers = 1
		c.Serve.Queue = 0
	})
	held := s.open("POST /v1/run", strings.NewReader(asleep), key, acceptEvents)
	const full = "WARN msg=refusal user=app error_type=Unavailable limit=serve.queue http_status="
	s.expectLines(s.ask("POST /v1/run", small, key), full+"503")
	s.expectLines(s.ask("POST /v1/run", `{"code": "1", "tools": [{"name": "look"}]}`, key), full+"503")
	s.expectLines(s.ask("POST /mcp", toolCall(small), append([]string{key}, mcpHeaders...)...), full+"200")

	check(held.Body.Close())
	s.expectLines(held.Header.Get(web.IDHeader), "INFO msg=run status=cancelled", "INFO msg=request status=cancelled")
}

func checkLinesOfAKernel(s loggedServer, key string) {
	_, secret, _ := strings.Cut(key, "Bearer ")
	url := "ws://" + s.address + s.newKernel(key) + "/channels?session_id=Hush&token=" + secret
	connection, response, err := websocket.Dial(context.Background(), url, nil) //nolint:bodyclose // Dial closes it
	check(err)
	defer connection.CloseNow() //nolint:errcheck // the server has closed it
	if response.StatusCode != http.StatusSwitchingProtocols {
		s.t.Fatal(response.Status)
	}

	kernel := &kernelSocket{t: s.t, connection: connection}
	kernel.fails("Hush", "NameError")
	kernel.fails(strings.Repeat("#", 2000), "InvalidRequest")
	kernel.execute(strings.Repeat("#", 5000))
	s.expectLines(response.Header.Get(web.IDHeader),
		"msg=request /channels user=app http_status=101",
		"msg=run /channels error_type=NameError",
		"msg=refusal limit=limits.code",
		"msg=refusal limit=serve.request_bytes",
	)
}
