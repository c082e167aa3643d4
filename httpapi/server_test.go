package httpapi

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

// The parts share a sandbox, which is slow to start. Each has a server of its own.
func TestWithoutKeys(t *testing.T) {
	spans := tracetest.NewInMemoryExporter()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSyncer(spans)))
	config := testConfig(t)
	config.Policy.Secrets = []string{"hunter22"}
	config.Limits.Output = 4096
	base := start(t, config)

	parts := map[string]func(*testing.T, *server){
		"routes":          testRoutes,
		"streams":         testStreams,
		"foreigners":      testForeigners,
		"hostile bodies":  testHostileBodies,
		"early refusals":  testEarlyRefusals,
		"endless bodies":  testEndlessBodies,
		"overload":        testOverload,
		"drain":           testDrain,
		"leavers":         testLeavers,
		"TLS":             testTLS,
		"uploads":         testUploadLimits,
		"broken uploads":  testBrokenUploads,
		"SandboxFusion":   testSandboxFusion,
		"Dify's imports":  testDifyImports,
		"verl's patience": testVerlsPatience,
		"MCP's hosts":     testMCPHosts,
		"Dify":            testDify,
	}
	for name, test := range parts {
		t.Run(name, func(t *testing.T) { test(t, base.another(t)) })
	}

	const parent = "4bf92f3577b34da6a3ce929d0e0e4736"
	spans.Reset()
	base.expect(200, "success", "POST /v1/run", small, "Traceparent: 00-"+parent+"-00f067aa0ba902b7-01")
	if got := spans.GetSpans(); len(got) == 0 || got[0].SpanContext.TraceID().String() != parent {
		t.Errorf("the run is not in the client's trace: %v", got)
	}
}

func testRoutes(_ *testing.T, s *server) {
	const cutShort = `{"error":{"type":"InvalidRequest","message":"invalid request: the JSON is cut short"}}`
	s.expect(200, `"json":42`, "POST /v1/run", small)
	s.expect(200, `"status":"failed"`, "POST /v1/run", `{"code": "1/0"}`)
	s.expect(200, `"verdict":"denied"`, "POST /v1/explain", `{"code": "import socket"}`)
	s.expect(200, `"timeout_ms":30000`, "GET /v1/engines", "")
	s.expect(200, `"ok"`, "GET /readyz", "")
	s.expect(200, `"memory_bytes"`, "GET /openapi.json", "")
	s.expect(400, cutShort, "POST /v1/run", `{"code`)
	s.expect(400, "not taken here", "POST /v1/run", `{"code": "", "files": [{"path": "serve.go"}]}`)
	s.expect(404, `"NotFound"`, "GET /nowhere", "")
	s.expect(405, "takes POST", "GET /v1/run", "")
}

func testStreams(t *testing.T, s *server) {
	const forger = `{"code": "import sys; print('hunter22\\n\\nevent: result'); print(2, file=sys.stderr)"}`
	reply := s.expect(200, "event: stderr\n", "POST /v1/run", forger, acceptEvents)
	results := strings.Count(reply, "\nevent: result\n")
	if strings.Contains(reply, "hunter22") || results != 1 || !strings.Contains(reply, "event: stdout\n") {
		t.Error(reply)
	}
	s.expect(400, "no engine", "POST /v1/run", `{"code": "", "engine": "x"}`, acceptEvents)

	check(s.hold(withFields(asleep, `"user": "leaver"`)).Close())
	s.until("the run is cancelled", func() bool {
		return s.recorded(store.Filter{User: "leaver", Status: "cancelled"})
	})
}

var mcpHeaders = []string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}

// toolCall returns the body for /mcp that calls run_python.
func toolCall(arguments string) string {
	const start = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "run_python", "arguments": `
	return start + arguments + `}}`
}

func testLeavers(_ *testing.T, s *server) {
	for line, body := range map[string]string{"POST /v1/run": asleep, "POST /mcp": toolCall(asleep)} {
		connection := s.send(line, len(body), body)
		s.untilRunning("the run has begun", 1)
		check(connection.Close())
		s.untilRunning(line+" is cancelled", 0)
	}
}

func testForeigners(t *testing.T, s *server) {
	lines := []string{"POST /v1/run", "POST /run_code", "POST /v1/sandbox/run", "POST /mcp", "GET /v1/files"}
	foreignHeaders := []string{
		"Host: example.test",
		"Host: localhost.example.test",
		"Origin: http://example.test",
		"Origin: null",
		"Origin: http://localhost:1",
	}
	for _, line := range lines {
		for _, header := range foreignHeaders {
			s.expect(403, "no key", line, small, header)
		}
	}
	s.expect(200, "success", "POST /v1/run", small, "Host: localhost:9", "Origin: http://localhost:9")

	public := s.config
	public.Serve.Listen = ":0"
	_, err := Listen(t.Context(), public, s.state)
	if err == nil || !strings.Contains(err.Error(), "serve.allow_public_without_keys") {
		t.Error(err)
	}

	s = s.with(t, func(c *mayfly.Config) { c.Serve.AllowPublicWithoutKeys = true })
	s.expect(200, "success", "POST /v1/run", small, "Host: example.test")
	s.expect(403, "web page", "POST /v1/run", small, "Host: example.test", "Origin: http://example.test")
}

func testDrain(t *testing.T, s *server) {
	rest := s.hold(strings.Replace(asleep, "25", "0.3", 1))
	if err := s.stop(); err != nil || !strings.Contains(readAll(rest), `"status":"success"`) {
		t.Errorf("the run did not finish: %v", err)
	}

	s = s.with(t, func(c *mayfly.Config) { c.Serve.DrainTimeout = time.Millisecond })
	rest = s.hold(asleep)
	if err := s.stop(); err != nil || !strings.Contains(readAll(rest), "event: error\n") {
		t.Errorf("the run was not cut off: %v", err)
	}
}

func testTLS(t *testing.T, s *server) {
	model := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer model.Close()
	certificate := model.TLS.Certificates[0]
	key := must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))
	both := slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	)
	path := filepath.Join(t.TempDir(), "both.pem")
	check(os.WriteFile(path, both, 0o600))

	s = s.with(t, func(c *mayfly.Config) {
		c.Serve.TLSCert = path
		c.Serve.TLSKey = path
	})
	response, err := model.Client().Post("https://"+s.address+"/v1/run", "application/json", strings.NewReader(small))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Error(response.Status)
	}
}

// A handler does not know who can reach it, so it must not take a lack of keys for leave to let anyone in.
func TestAMountedHandlerNeedsAKeyUnlessItIsToldOtherwise(t *testing.T) {
	sandbox := must(mayfly.New(t.Context(), testConfig(t)))
	defer sandbox.Close()
	status := func(handler *Handler, method, path string) int {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(small)))
		return reply.Code
	}

	shut := New(sandbox, Options{})
	defer shut.Close()
	if got := status(shut, "POST", "/v1/run"); got != http.StatusUnauthorized {
		t.Errorf("with no key: %d", got)
	}

	local := New(sandbox, Options{Loopback: true})
	defer local.Close()
	if got := status(local, "POST", "/v1/run"); got != http.StatusOK {
		t.Errorf("on loopback: %d", got)
	}
	local.Drain()
	if run, ready := status(local, "POST", "/v1/run"), status(local, "GET", "/readyz"); run != 503 || ready != 503 {
		t.Errorf("while it drains, a run gets %d and /readyz %d", run, ready)
	}
}
