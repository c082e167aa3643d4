package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	small  = `{"code": "6 * 7"}`
	asleep = `{"code": "import time; print('begun', flush=True); time.sleep(25)"}`
)

// A site is a running server.
type site struct {
	Options
	t       *testing.T
	address string
	stop    func() error
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testConfig(t *testing.T) mayfly.Config {
	c := mayfly.DefaultConfig()
	c.Runtime.Dir, c.Store.Dir, c.GVisor.Host, c.GVisor.Pool = testenv.Runtime(), t.TempDir(), testenv.NoDocker, 0
	c.Serve.Listen = "127.0.0.1:0"
	return c
}

// start starts a sandbox, which is slow. [site.with] puts other servers in front of it.
func start(t *testing.T, c mayfly.Config) *site {
	s := &site{Options: Options{Config: c, Sandbox: must(mayfly.New(t.Context(), c)), Store: must(sqlite.Open(t.Context(), c.Store.Dir, 0))}}
	t.Cleanup(func() { _, _ = s.Sandbox.Close(), s.Store.Close() })
	return s.with(t, func(*mayfly.Config) {})
}

func (s site) with(t *testing.T, change func(*mayfly.Config)) *site {
	change(&s.Config)
	c := s.Config.Serve
	s.Lanes = admission.New(admission.Options{Workers: c.Workers, ContainerWorkers: c.ContainerWorkers, Memory: 1 << 40, Queue: c.Queue, QueueTimeout: c.QueueTimeout})
	s.Metrics = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "figures") })
	listener, done := must(Listen(t.Context(), s.Config, s.Store)), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	options := s.Options
	go func() { done <- Serve(ctx, listener, options) }()
	s.t, s.address = t, listener.Addr().String()
	s.stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { client.CloseIdleConnections(); _ = s.stop() })
	return &s
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (s *site) key(key keys.Key) (header string) {
	secret := keys.NewSecret()
	must(keys.Add(s.t.Context(), s.Store, secret, key))
	time.Sleep(keylessFor)
	return "Authorization: Bearer " + secret
}

// open sends a request such as "POST /v1/run", with headers such as "Host: here".
func (s *site) open(line string, body io.Reader, headers ...string) *http.Response {
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(context.WithoutCancel(s.t.Context()), method, "http://"+s.address+path, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	return must(client.Do(request))
}

// expect returns the reply, which must have the status and the text in it.
func (s *site) expect(status int, text, line, body string, headers ...string) string {
	s.t.Helper()
	response := s.open(line, strings.NewReader(body), headers...)
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status || !strings.Contains(reply, text) {
		s.t.Errorf("%s %.100s: want %d with %q, got %d %.600s", line, body, status, text, response.StatusCode, reply)
	}
	if (status == 429 || status >= 503) && response.Header.Get("Retry-After") == "" {
		s.t.Errorf("%s: no Retry-After", line)
	}
	return reply
}

// hold starts a run, and returns the rest of its stream once the code has printed.
func (s *site) hold(body string, headers ...string) io.ReadCloser {
	s.t.Helper()
	response := s.open("POST /v1/run", strings.NewReader(body), append(headers, "Accept: "+eventStream)...)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
	}
	return response.Body
}

func (s *site) until(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("never: " + what)
		}
	}
}

func (s *site) recorded(filter store.Filter) bool {
	for _, err := range s.Store.Records(s.t.Context(), filter) {
		return err == nil
	}
	return false
}

func field(reply, name string) string {
	var fields map[string]any
	_ = json.Unmarshal([]byte(reply), &fields)
	text, _ := fields[name].(string)
	return text
}
