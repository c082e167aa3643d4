package httpapi

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestAKeyReachesOnlyTheRoutesOfItsScopes(t *testing.T) {
	s := start(t, testConfig(t))
	keys := map[string]string{}
	for _, scope := range []string{mayfly.ScopeRun, mayfly.ScopeRecords, mayfly.ScopeMetrics} {
		keys[scope] = s.newKey(mayfly.Key{User: "app", Scopes: []string{scope}})
	}

	for _, route := range allRoutes(s.config, testOptions) {
		line := route.Method + " " + route.Path
		if route.Open {
			continue
		}
		if route.Scope != scopeFor(line) {
			t.Errorf("%s needs the scope %q", line, route.Scope)
		}
		// A route with tokens of its own takes no key, and only a key that may run code is given a token.
		for scope, key := range keys {
			if scope != route.Scope && route.Identify == nil {
				s.expect(403, "scope", line, small, key)
			}
		}
	}
	s.expect(200, "success", "POST /v1/run", small, keys[mayfly.ScopeRun])
	s.expect(200, `"user":"app"`, "GET /v1/runs", "", keys[mayfly.ScopeRecords])
	s.expect(200, "figures", "GET /metrics", "", keys[mayfly.ScopeMetrics])

	also := s.newKey(mayfly.Key{User: "app", Scopes: []string{mayfly.ScopeRecords}, Metrics: true})
	s.expect(200, "figures", "GET /metrics", "", also)
	s.expect(403, "scope", "POST /v1/run", small, also)
}

func scopeFor(line string) string {
	switch {
	case line == "GET /metrics":
		return mayfly.ScopeMetrics
	case strings.HasPrefix(line, "GET /v1/runs"):
		return mayfly.ScopeRecords
	}
	return mayfly.ScopeRun
}

// holdings are all that a key can keep open.
type holdings struct {
	socket *kernelSocket
	e2b    e2bSandbox
	resume string // of a run that waits
	stream *bufio.Reader
	mcp    []string // the headers of a session
}

func (s *server) openAll(kernel, key string) holdings {
	h := holdings{
		socket: s.connect(kernel, key),
		e2b:    s.newE2B("{}", key),
		stream: bufio.NewReader(s.hold(withTools("get(1)"), key)),
		mcp:    slices.Concat(mcpHeaders, []string{key, "Mcp-Session-Id: claude-code.session"}),
	}
	untilWaiting(h.stream)
	h.resume, _ = s.wait("get(1)", key)
	s.expect(200, "42", "POST /mcp", toolCall(small), h.mcp...)
	return h
}

func TestWhatAKeyHoldsOpenEndsWhenItExpires(t *testing.T) {
	config := testConfig(t)
	config.Serve.DrainTimeout = 0 // the lasting key leaves runs waiting
	s := start(t, config)
	lasting := s.newKey(mayfly.Key{User: "app"})
	kernel := s.newKernel(lasting)

	// The other key must last for as long as this machine takes to open everything.
	began := time.Now()
	kept := s.openAll(kernel, lasting)
	key := s.newKey(mayfly.Key{User: "app", Expires: time.Now().Add(2*time.Second + 3*time.Since(began))})
	h := s.openAll(kernel, key)

	if closed := h.socket.next(); !strings.HasPrefix(closed, "closed 1008") || !strings.Contains(closed, "expired") {
		t.Errorf("the websocket got %s", closed)
	}
	waiting := strings.Split(h.resume, "/")[3]
	s.until("the run that waits is ended", func() bool {
		return s.recorded(store.Filter{ID: waiting, Status: "cancelled"})
	})
	if name, data := nextEvent(h.stream); name != "error" || !strings.Contains(data, "the key has expired") {
		t.Errorf("the stream got %s %s", name, data)
	}
	s.expect(401, "expired", h.resume, result(1, "1"), key)
	s.expect(401, "expired", "POST /v1/run", small, key)
	s.expect(401, "expired", "POST /mcp", toolCall(small), h.mcp...)
	s.expect(401, "expired", "POST /execute", small, h.e2b.headers()...)
	s.expect(401, "expired", "GET "+kernel, "", key)

	kept.socket.value("6 * 7", "42")
	s.expect(200, `"text":"5"`, kept.resume, result(1, "5"), lasting)
}

// frontEnds returns, for each way in, a function that runs code with the key and returns all that came back.
func frontEnds(s *server, key string) map[string]func(code string) string {
	post := func(line, format string, headers ...string) func(string) string {
		return func(code string) string {
			return s.expect(200, "", line, fmt.Sprintf(format, toJSON(code)), headers...)
		}
	}
	const (
		plain  = `{"code": %s}`
		greedy = `{"code": %s, "timeout_ms": 20000, "memory_bytes": 1000000000}`
		fusion = `{"code": %s, "language": "python", "run_timeout": 20, "memory_limit_MB": 1000}`
	)
	socket := s.connect(s.newKernel(key), key)
	return map[string]func(string) string{
		"the API":         post("POST /v1/run", plain, key),
		"asking for more": post("POST /v1/run", greedy, key),
		"a stream":        post("POST /v1/run", plain, key, acceptEvents),
		"with tools":      post("POST /v1/run", `{"code": %s, "tools": [{"name": "get"}]}`, key),
		"MCP":             post("POST /mcp", toolCall(plain), slices.Concat(mcpHeaders, []string{key})...),
		"E2B":             post("POST /execute", plain, s.newE2B("{}", key).headers()...),
		"SandboxFusion":   post("POST /run_code", fusion, key),
		"Dify":            post(difyRun, `{"code": %s, "language": "python3"}`, key),
		"Jupyter": func(code string) string {
			socket.execute(code)
			var said []string
			for message := ""; message != "idle" && !strings.HasPrefix(message, "closed"); {
				message = socket.next()
				said = append(said, message)
			}
			return strings.Join(said, "\n")
		},
	}
}

func TestAKeysLimitsHoldOnEveryFrontEnd(t *testing.T) {
	s := start(t, testConfig(t))
	brief := s.newKey(mayfly.Key{User: "brief", Timeout: 100 * time.Millisecond})
	for name, run := range frontEnds(s, brief) {
		if got := run("import time; time.sleep(2)"); !strings.Contains(got, "time limit of 100ms") {
			t.Errorf("%s: %.600s", name, got)
		}
	}
	lean := s.newKey(mayfly.Key{User: "lean", Memory: 64 << 20})
	for name, run := range frontEnds(s, lean) {
		got := run("len(bytearray(100 << 20))")
		if !strings.Contains(got, "memory limit of 64 MiB") || !strings.Contains(got, "this key's limit") {
			t.Errorf("%s: %.600s", name, got)
		}
	}

	// A request can lower them further, and a key cannot raise the server's.
	const less = `{"code": "bytearray(100 << 20)", "memory_bytes": 50331648}`
	s.expect(200, "may ask for up to 64 MiB", "POST /v1/run", less, lean)
	s.expect(400, "negative", "POST /v1/run", withFields(small, `"memory_bytes": -1`), lean)
	vast := s.newKey(mayfly.Key{User: "vast", Timeout: time.Hour, Memory: 1 << 40})
	s.expect(200, "limits.memory", "POST /v1/run", `{"code": "bytearray(1100 << 20)"}`, vast)

	// Clients are told the limits that hold for them.
	s.expect(200, `"timeout_ms":30000,"memory_bytes":1073741824`, "GET /v1/engines", "", vast)
	s.expect(200, `"timeout_ms":100,`, "GET /v1/engines", "", brief)
	s.expect(200, `"memoryMB":64`, "GET /sandboxes/"+s.newE2B("{}", lean).ID, "", lean)
	const listTools = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	s.expect(200, "64 MiB of memory", "POST /mcp", listTools, slices.Concat(mcpHeaders, []string{lean})...)

	checkDescribingIsLimited(s)
	checkTheQueueCountsAKeysMemory(s, lean)
}

func checkDescribingIsLimited(s *server) {
	key := s.newKey(mayfly.Key{User: "reader", Timeout: time.Millisecond})
	table := "a,b\n" + strings.Repeat("1.5,text\n", 2_000_000)
	id := idOf(s.expect(201, "", "POST /v1/files?name=a.csv", table, key))
	const refusal = "within 1ms (this key's limit)"
	s.expect(400, refusal, "GET /v1/files/"+id+"/describe", "", key)
	describe := strings.Replace(toolCall(`{"file": "a.csv"}`), "run_python", "describe_file", 1)
	s.expect(200, refusal, "POST /mcp", describe, slices.Concat(mcpHeaders, []string{key})...)
}

// Wasm's half of the memory has no room for a run with the server's limit beside another.
func checkTheQueueCountsAKeysMemory(s *server, lean string) {
	s = s.with(s.t, func(c *mayfly.Config) {
		c.Serve.Workers = 2
		c.Serve.Memory = 256 << 20
		c.Serve.Queue = 0
	})
	defer s.hold(asleep, lean).Close()
	s.expect(200, "success", "POST /v1/run", withFields(small, `"memory_bytes": 1000000000`), lean)
	s.expect(200, "success", "POST /mcp", toolCall(small), slices.Concat(mcpHeaders, []string{lean})...)
}

func TestAKeysRateHoldsAcrossACluster(t *testing.T) {
	nats := testenv.StartNATS(t, 1)
	first, second := join(t, nats), join(t, nats)
	statusOn := func(s *server, key string) int {
		response := s.open("GET /v1/files", nil, key)
		defer response.Body.Close()
		return response.StatusCode
	}
	// A report takes a moment to arrive, and a request that comes sooner spends the key. So each try has a new one.
	checkShared := func(spender, other *server) {
		t.Helper()
		other.until("a request on one server counts on the other", func() bool {
			key := spender.newKey(mayfly.Key{User: "app", Rate: 0.001})
			spender.expect(200, "files", "GET /v1/files", "", key)
			time.Sleep(100 * time.Millisecond)
			return statusOn(other, key) == 429
		})
	}
	checkShared(first, second)
	checkShared(second, first)

	// While NATS is away no one is let in, and afterwards the servers hear each other again.
	key := first.newKey(mayfly.Key{User: "app", Rate: 1000})
	first.expect(200, "files", "GET /v1/files", "", key)
	nats.Kill()
	first.expect(503, "store", "POST /v1/run", small, key)
	check(nats.Servers[0].Start())
	for _, s := range []*server{first, second} {
		s.until("it recovers", func() bool { return statusOn(s, key) == 200 })
	}
	checkShared(first, second)
}
