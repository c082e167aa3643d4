package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Bodies for /v1/run.
const (
	small  = `{"code": "6 * 7"}`
	asleep = `{"code": "import time; print('begun', flush=True); time.sleep(25)"}`
)

const acceptEvents = "Accept: text/event-stream"

// patience is how long a test waits for what should happen at once.
const patience = 20 * time.Second

// A server is a running server, and a test's client for it.
type server struct {
	t       *testing.T
	config  mayfly.Config
	sandbox *mayfly.Sandbox
	store   store.Store

	state   *mayfly.State
	queue   *mayfly.Queue
	address string
	stop    func() error
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func testConfig(t testing.TB) mayfly.Config {
	c := mayfly.DefaultConfig()
	c.Runtime.Dir = testenv.Runtime()
	c.Store.Dir = t.TempDir()
	c.GVisor.Host = testenv.NoDocker
	c.GVisor.Pool = 0
	c.Serve.Listen = "127.0.0.1:0"
	c.Serve.Memory = 1 << 40 // so that the machine's does not bound the runs
	return c
}

// start starts a sandbox, which is slow, and a server. [server.with] puts other servers in front of the same sandbox.
func start(t *testing.T, config mayfly.Config) *server {
	return startOn(t, config, must(mayfly.OpenStore(t.Context(), config)))
}

// startOn is start with a store of the test's own, which it closes at the end.
func startOn(t *testing.T, config mayfly.Config, kept store.Store) *server {
	sandbox := must(mayfly.NewWithOptions(t.Context(), config, mayfly.Options{Store: kept}))
	t.Cleanup(func() {
		check(sandbox.Close())
		check(kept.Close())
	})
	s := &server{config: config, sandbox: sandbox, store: kept}
	return s.another(t)
}

func (s *server) another(t *testing.T) *server {
	return s.with(t, func(*mayfly.Config) {})
}

var testOptions = Options{
	Metrics: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "figures")
	}),
}

// with starts a server that has other settings. The sandbox keeps its own.
func (s *server) with(t *testing.T, change func(*mayfly.Config)) *server {
	config := s.config
	change(&config)
	site := web.NewSite(web.Options{
		Config:   config,
		Sandbox:  s.sandbox,
		State:    mayfly.NewState(s.store, config),
		Queue:    mayfly.NewQueue(config),
		Peers:    s.sandbox.Peers(),
		Logger:   s.sandbox.Logger(),
		Loopback: true,

		RunLogger: s.sandbox.RunLogger(),
	})
	handler := newHandler(site, testOptions)
	listener := must(Listen(t.Context(), config, site.State))

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- handler.serve(ctx, listener)
	}()
	stop := sync.OnceValue(func() error {
		cancel()
		defer handler.Close()
		return <-done
	})
	t.Cleanup(func() { _ = stop() })

	return &server{
		t:       t,
		config:  config,
		sandbox: s.sandbox,
		store:   s.store,
		state:   site.State,
		queue:   site.Queue,
		address: listener.Addr().String(),
		stop:    stop,
	}
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// newKey makes a key, and returns the header that sends it.
func (s *server) newKey(key mayfly.Key) (header string) {
	_, secret, err := s.state.CreateKey(s.t.Context(), key)
	check(err)
	time.Sleep(web.KeyCheckInterval)
	return "Authorization: Bearer " + secret
}

// open sends a request such as "POST /v1/run", with headers such as "Host: here".
func (s *server) open(line string, body io.Reader, headers ...string) *http.Response {
	method, path, _ := strings.Cut(line, " ")
	ctx := context.WithoutCancel(s.t.Context())
	request := must(http.NewRequestWithContext(ctx, method, "http://"+s.address+path, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := client.Do(request)
	check(err)
	return response
}

// expect returns the reply, which must have the status and the text in it.
func (s *server) expect(status int, text, line, body string, headers ...string) string {
	s.t.Helper()
	response := s.open(line, strings.NewReader(body), headers...)
	defer response.Body.Close()
	reply := readAll(response.Body)
	if response.StatusCode != status || !strings.Contains(reply, text) {
		s.t.Errorf("%s %.100s: want %d with %q, got %d %.600s", line, body, status, text, response.StatusCode, reply)
	}
	if (status == 429 || status >= 503) && response.Header.Get("Retry-After") == "" {
		s.t.Errorf("%s: no Retry-After", line)
	}
	return reply
}

// hold starts a run, and returns the rest of its stream once the code has printed.
func (s *server) hold(body string, headers ...string) io.ReadCloser {
	s.t.Helper()
	response := s.open("POST /v1/run", strings.NewReader(body), append(headers, acceptEvents)...)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%d %s", response.StatusCode, readAll(response.Body))
	}
	return response.Body
}

// send writes the start of a request, and no more.
func (s *server) send(line string, length int, body string) net.Conn {
	connection := must(net.Dial("tcp", s.address))
	s.t.Cleanup(func() { _ = connection.Close() })
	check(connection.SetDeadline(time.Now().Add(patience)))
	const headers = "Host: localhost\r\nContent-Type: application/json\r\nAccept: */*\r\n"
	must(fmt.Fprintf(connection, "%s HTTP/1.1\r\n%sContent-Length: %d\r\n\r\n%s", line, headers, length, body))
	return connection
}

func (s *server) until(what string, holds func() bool) {
	s.t.Helper()
	deadline := time.Now().Add(patience)
	for !holds() {
		if time.Now().After(deadline) {
			s.t.Fatal("never: " + what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// untilRunning waits until so many runs hold a worker in wasm's lane.
func (s *server) untilRunning(what string, runs int) {
	s.t.Helper()
	s.until(what, func() bool {
		wasm, _ := s.queue.Load()
		return wasm.Running == runs
	})
}

func (s *server) recorded(filter store.Filter) bool {
	for _, err := range s.state.Records(s.t.Context(), filter) {
		return err == nil
	}
	return false
}

// withFields adds fields such as `"user": "ana"` to a JSON object.
func withFields(body, fields string) string {
	return strings.Replace(body, "{", "{"+fields+", ", 1)
}

func idOf(reply string) string {
	var fields struct {
		ID string `json:"id"`
	}
	_ = json.Unmarshal([]byte(reply), &fields) // a reply that is not JSON has failed its test already
	return fields.ID
}

func readAll(r io.Reader) string { return string(must(io.ReadAll(r))) }

func toJSON(value any) string { return string(must(json.Marshal(value))) }
