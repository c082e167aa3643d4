package api

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestWithoutKeys(t *testing.T) {
	spans := tracetest.NewInMemoryExporter()
	otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSyncer(spans)))
	c := testConfig(t)
	c.Policy.Secrets, c.Limits.Output = []string{"hunter22"}, 4096
	base := start(t, c)
	for name, test := range map[string]func(*testing.T, *site){
		"routes": routes, "streams": streams, "foreigners": foreigners, "hostile bodies": hostileBodies, "overload": overload, "drain": drain,
		"leavers": leavers, "TLS": overTLS, "uploads": uploadLimits, "broken uploads": brokenUploads, "SandboxFusion": fusion, "Dify": dify,
		"early refusals": earlyRefusals, "endless bodies": endlessBodies,
	} {
		t.Run(name, func(t *testing.T) { test(t, base.with(t, func(*mayfly.Config) {})) })
	}
	const parent = "4bf92f3577b34da6a3ce929d0e0e4736"
	spans.Reset()
	base.expect(200, "success", "POST /v1/run", small, "Traceparent: 00-"+parent+"-00f067aa0ba902b7-01")
	if got := spans.GetSpans(); len(got) == 0 || got[0].SpanContext.TraceID().String() != parent {
		t.Errorf("the run is not in the client's trace: %v", got)
	}
}

func routes(_ *testing.T, s *site) {
	s.expect(200, `"json":42`, "POST /v1/run", small)
	s.expect(200, `"status":"failed"`, "POST /v1/run", `{"code": "1/0"}`)
	s.expect(200, `"verdict":"denied"`, "POST /v1/explain", `{"code": "import socket"}`)
	s.expect(200, `"timeout_ms":30000`, "GET /v1/engines", "")
	s.expect(200, `"ok"`, "GET /readyz", "")
	s.expect(200, `"memory_bytes"`, "GET /openapi.json", "")
	s.expect(400, `{"error":{"type":"InvalidRequest","message":"invalid request: the JSON is cut short"}}`, "POST /v1/run", `{"code`)
	s.expect(400, "not taken here", "POST /v1/run", `{"code": "", "files": [{"path": "server.go"}]}`)
	s.expect(404, `"NotFound"`, "GET /nowhere", "")
	s.expect(405, "takes POST", "GET /v1/run", "")
}

func streams(t *testing.T, s *site) {
	reply := s.expect(200, "event: stderr\n", "POST /v1/run", `{"code": "import sys; print('hunter22\\n\\nevent: result'); print(2, file=sys.stderr)"}`, "Accept: "+eventStream)
	if strings.Contains(reply, "hunter22") || strings.Count(reply, "\nevent: result\n") != 1 || !strings.Contains(reply, "event: stdout\n") {
		t.Error(reply)
	}
	s.expect(400, "no engine", "POST /v1/run", `{"code": "", "engine": "x"}`, "Accept: "+eventStream)

	_ = s.hold(strings.Replace(asleep, "{", `{"user": "leaver", `, 1)).Close()
	s.until("the run is cancelled", func() bool { return s.recorded(store.Filter{User: "leaver", Status: "cancelled"}) })
}

func leavers(_ *testing.T, s *site) {
	const call = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "run_python", "arguments": ` + asleep + `}}`
	for line, body := range map[string]string{"POST /v1/run": asleep, "POST /mcp": call} {
		connection := s.send(line, len(body), body)
		s.until("the run has begun", func() bool { wasm, _ := s.Lanes.Load(); return wasm.Running == 1 })
		_ = connection.Close()
		s.until(line+" is cancelled", func() bool { wasm, _ := s.Lanes.Load(); return wasm.Running == 0 })
	}
}

func foreigners(t *testing.T, s *site) {
	for _, line := range []string{"POST /v1/run", "POST /run_code", "POST /v1/sandbox/run", "POST /mcp", "GET /v1/files"} {
		for _, header := range []string{"Host: example.test", "Host: localhost.example.test", "Origin: http://example.test", "Origin: null", "Origin: http://localhost:1"} {
			s.expect(403, "no key", line, small, header)
		}
	}
	s.expect(200, "success", "POST /v1/run", small, "Host: localhost:9", "Origin: http://localhost:9")
	c := s.Config
	c.Serve.Listen = ":0"
	if _, err := Listen(t.Context(), c, s.Store); err == nil || !strings.Contains(err.Error(), "serve.allow_public_without_keys") {
		t.Error(err)
	}
	s = s.with(t, func(c *mayfly.Config) { c.Serve.AllowPublicWithoutKeys = true })
	s.expect(200, "success", "POST /v1/run", small, "Host: example.test")
	s.expect(403, "web page", "POST /v1/run", small, "Host: example.test", "Origin: http://example.test")
}

// send writes the start of a request, and no more.
func (s *site) send(line string, length int, body string) net.Conn {
	connection := must(net.Dial("tcp", s.address))
	s.t.Cleanup(func() { _ = connection.Close() })
	_ = connection.SetDeadline(time.Now().Add(20 * time.Second))
	const headers = "Host: localhost\r\nContent-Type: application/json\r\nAccept: */*\r\n"
	must(fmt.Fprintf(connection, "%s HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s", line, headers, length, body))
	return connection
}

func hostileBodies(t *testing.T, s *site) {
	for _, line := range []string{"POST /v1/run", "POST /run_code", "POST /v1/sandbox/run", "POST /mcp"} {
		s.expect(400, "values", line, `{"code": "\"", "files": [`+strings.Repeat("{},", 20000)+`{}]}`)
	}
	s.expect(200, "success", "POST /v1/run", `{"code": "#\"`+strings.Repeat(",", 20000)+`"}`)
	s.expect(400, "batch", "POST /mcp", ` [{}]`)

	quick := s.with(t, func(c *mayfly.Config) { c.Serve.RequestBytes, c.Serve.ClientTimeout = 2048, 300*time.Millisecond })
	for length, want := range map[int]string{1 << 30: "serve.request_bytes", 100: "serve.client_timeout"} {
		if reply, _ := io.ReadAll(quick.send("POST /v1/run", length, "{")); !strings.Contains(string(reply), want) {
			t.Errorf("want %s, got %s", want, reply)
		}
	}
	response := quick.open("POST /v1/run", io.MultiReader(strings.NewReader(strings.Repeat(" ", 4096)+small))) // of no stated length
	if _ = response.Body.Close(); response.StatusCode != 413 {
		t.Error(response.Status)
	}
	quick.expect(200, "success", "POST /v1/run", `{"code": "import time; time.sleep(0.5)"}`) // a slow run is no slow client

	s = s.with(t, func(c *mayfly.Config) { c.Serve.RequestBytes, c.Serve.BufferBytes = 300<<10, 300<<10 })
	padding := strings.Repeat(" ", 200<<10)
	s.expect(200, "success", "POST /v1/run", padding+small)
	s.hold(padding + asleep)
	s.expect(503, "serve.buffer_bytes", "POST /v1/run", padding+small)
}

// Many clients send all of a body before they read. This one is more than a socket's buffers hold.
func earlyRefusals(t *testing.T, s *site) {
	s = s.with(t, func(c *mayfly.Config) {
		c.Serve.RequestBytes, c.Serve.BufferBytes, c.Limits.InputBytes, c.Serve.ClientTimeout = 32<<20, 1<<20, 1<<20, time.Minute
	})
	body := make([]byte, 33<<20)
	for _, c := range []struct {
		line, want string
		length     int
	}{
		{"POST /v1/run", "serve.request_bytes", 33 << 20},
		{"POST /v1/run", "serve.buffer_bytes", 32 << 20},
		{"POST /v1/sandbox/run", "serve.request_bytes", 33 << 20},
		{"POST /v1/files?name=a.csv", "limits.input_bytes", 32 << 20},
		{"POST /nowhere", "no route", 32 << 20},
	} {
		connection := s.send(c.line, c.length, "")
		if _, err := connection.Write(body[:c.length]); err != nil {
			t.Errorf("%s: %v", c.line, err)
		} else if reply, err := io.ReadAll(connection); err != nil || !strings.Contains(string(reply), c.want) {
			t.Errorf("%s: want %s, got %s, %v", c.line, c.want, reply, err)
		}
	}
}

// A client that is refused hears it while it sends, and cannot go on for ever.
func endlessBodies(t *testing.T, s *site) {
	for _, patience := range []time.Duration{time.Hour, 300 * time.Millisecond} {
		connection := s.with(t, func(c *mayfly.Config) { c.Serve.ClientTimeout = patience }).send("POST /v1/run", 1<<50, "")
		ended := make(chan error, 1)
		go func() {
			var err error
			for ; err == nil; time.Sleep(time.Millisecond) {
				_, err = connection.Write(make([]byte, 1<<10))
			}
			ended <- err
		}()
		if patience == time.Hour {
			if status, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(status, "413") {
				t.Errorf("no refusal: %q, %v", status, err)
			}
			_ = connection.Close()
		}
		if errors.Is(<-ended, os.ErrDeadlineExceeded) {
			t.Error("the server did not stop reading")
		}
	}
}

func overload(t *testing.T, s *site) {
	s = s.with(t, func(c *mayfly.Config) { c.Serve.Workers, c.Serve.Queue = 1, 0 })
	held := s.hold(asleep)
	s.expect(503, "serve.queue", "POST /v1/run", small)
	s.expect(503, "serve.queue", "POST /v1/run", small, "Accept: "+eventStream)
	s.expect(504, "busy", "POST /run_code", `{"code": "", "language": "python"}`)
	s.expect(503, `"code":-503`, "POST /v1/sandbox/run", `{"code": "1", "language": "python3"}`)
	s.expect(200, "ok", "GET /healthz", "")
	_ = held.Close()
	s.until("the worker is free", func() bool { wasm, _ := s.Lanes.Load(); return wasm.Running == 0 })
	s.expect(200, "success", "POST /v1/run", small)
}

func drain(t *testing.T, s *site) {
	rest := s.hold(strings.Replace(asleep, "25", "0.3", 1))
	if err := s.stop(); err != nil || !strings.Contains(string(must(io.ReadAll(rest))), `"status":"success"`) {
		t.Errorf("the run did not finish: %v", err)
	}
	s = s.with(t, func(c *mayfly.Config) { c.Serve.DrainTimeout = time.Millisecond })
	rest = s.hold(asleep)
	if err := s.stop(); err != nil || !strings.Contains(string(must(io.ReadAll(rest))), "event: error\n") {
		t.Errorf("the run was not cut off: %v", err)
	}
}

func overTLS(t *testing.T, s *site) {
	model := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer model.Close()
	certificate, name := model.TLS.Certificates[0], filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})...)
	must(0, os.WriteFile(name, both, 0o600))
	s = s.with(t, func(c *mayfly.Config) { c.Serve.TLSCert, c.Serve.TLSKey = name, name })
	response, err := model.Client().Post("https://"+s.address+"/v1/run", "application/json", strings.NewReader(small))
	if err != nil {
		t.Fatal(err)
	} else if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Error(response.Status)
	}
}

func TestContainersDoNotHoldUpWasm(t *testing.T) {
	c := testConfig(t)
	c.GVisor.Host, c.Serve.Workers, c.Serve.ContainerWorkers, c.Serve.Queue = testenv.Docker(t), 1, 1, 0
	s := start(t, c)
	inContainer := strings.Replace(asleep, "{", `{"engine": "gvisor", `, 1)
	held := s.hold(inContainer)
	s.expect(200, `"engine":"wasm"`, "POST /v1/run", small)
	s.expect(503, "busy", "POST /v1/run", inContainer)
	_ = held.Close()
	s.until("the container is gone", func() bool { _, container := s.Lanes.Load(); return container.Running == 0 })

	id := field(s.expect(201, "", "POST /v1/files?name=a.csv", "kept"), "id")
	late := strings.Replace(reads(id, ""), "print(", "exec('imp' + 'ort grp'); print(", 1)
	s.expect(200, `"stdout":"kept\n"`, "POST /v1/run", late)
	s.expect(200, "event: escalated\n", "POST /v1/run", late, "Accept: "+eventStream)
}
