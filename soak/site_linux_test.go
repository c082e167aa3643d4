//go:build soak

package soak

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

const (
	// patience bounds every wait, so that the soak ends by itself. It measures nothing.
	patience = 90 * time.Second

	pool        = 2
	outputLimit = 64 << 10
)

// settings lower the limits that floods run into, so that there is time for many, and
// the cache of tables, so that it is full before the first reading.
var settings = []string{
	"MAYFLY_LIMITS_MEMORY=256MiB", "MAYFLY_LIMITS_WRITTEN_BYTES=8MiB", "MAYFLY_LIMITS_WRITTEN_FILES=100", "MAYFLY_TABLES_CACHE=64KiB",
	fmt.Sprint("MAYFLY_LIMITS_OUTPUT=", outputLimit), fmt.Sprint("MAYFLY_LIMITS_VALUE=", outputLimit), fmt.Sprint("MAYFLY_GVISOR_POOL=", pool),
	"MAYFLY_SERVE_LISTEN=127.0.0.1:0", "MAYFLY_SERVE_WORKERS=4", // so that some clients wait, on any machine
}

// binary is the command as it is released. template is a folder that it has set up.
var binary, template string

func TestMain(m *testing.M) {
	archive := cpython.Base.Path(testenv.Runtime())
	dir, err := os.MkdirTemp("", "mayfly-soak-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary, template = filepath.Join(dir, "mayfly"), filepath.Join(dir, "runtime")
	for _, arguments := range [][]string{{"go", "build", "-o", binary, "../cmd/mayfly"}, {"install", "-D", "-t", template, archive}, {binary, "setup"}} {
		command := exec.CommandContext(context.Background(), arguments[0], arguments[1:]...)
		command.Env = append(os.Environ(), "CGO_ENABLED=0", "MAYFLY_RUNTIME_DIR="+template)
		if out, err := command.CombinedOutput(); err != nil {
			log.Panicf("%s%v", out, err)
		}
	}
	m.Run()
}

// A site is one installation: its folders, and the server that is running on them.
type site struct {
	t              *testing.T
	runtime, store string
	docker         string // testenv.NoDocker if it has none
	environment    []string
	client         *http.Client

	server  *exec.Cmd
	exited  chan struct{}
	address atomic.Pointer[string]

	mutex sync.Mutex
	log   strings.Builder
}

// newSite gives a site its own copy of the runtime and its caches.
func newSite(t *testing.T, docker string) *site {
	s := &site{
		t: t, runtime: t.TempDir(), store: t.TempDir(), docker: docker,
		client: &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
	s.must(os.CopyFS(s.runtime, os.DirFS(template)))
	t.Cleanup(func() {
		if s.server != nil {
			s.stop()
		}
		if text := s.logged(); t.Failed() {
			t.Logf("the end of the server's log:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return s
}

func (s *site) hasDocker() bool { return s.docker != testenv.NoDocker }

// command has none of this process's environment, which could name another Docker or collector.
func (s *site) command(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), binary, arguments...)
	command.Env = append([]string{"MAYFLY_RUNTIME_DIR=" + s.runtime, "MAYFLY_STORE_DIR=" + s.store, "MAYFLY_GVISOR_HOST=" + s.docker}, settings...)
	command.Env = append(command.Env, s.environment...)
	return command
}

// launch returns once a new server listens, or has exited.
func (s *site) launch() error {
	server, exited, listening := s.command("serve"), make(chan struct{}), make(chan string, 1)
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	said, err := server.StderrPipe()
	if err != nil {
		return err
	}
	var last string
	go func() {
		defer close(exited)
		runtime.LockOSThread() // it is this thread's death that kills the server
		if err := server.Start(); err != nil {
			last = err.Error()
			return
		}
		for lines := bufio.NewScanner(said); lines.Scan(); {
			s.mutex.Lock()
			last = lines.Text()
			s.log.WriteString(last + "\n")
			s.mutex.Unlock()
			if _, address, ok := strings.Cut(last, "listening on "); ok {
				listening <- address
			}
		}
		_ = server.Wait() // ProcessState has it
	}()
	select {
	case address := <-listening:
		s.server, s.exited = server, exited
		s.address.Store(&address)
		return nil
	case <-exited:
		return fmt.Errorf("%v: %s", server.ProcessState, last)
	case <-time.After(2 * patience):
		return errors.Join(errors.New("the server did not start"), server.Process.Kill())
	}
}

func (s *site) start() *site {
	s.t.Helper()
	if err := s.launch(); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// signal returns how the server then ended.
func (s *site) signal(signal syscall.Signal) *os.ProcessState {
	server := s.server
	s.server = nil
	s.address.Store(nil) // its port may soon be someone else's
	_ = server.Process.Signal(signal)
	defer time.AfterFunc(patience, func() { _ = server.Process.Kill() }).Stop()
	<-s.exited
	return server.ProcessState
}

func (s *site) stop() {
	s.client.CloseIdleConnections() // a drain waits a while for those that were never used
	if ended := s.signal(syscall.SIGTERM); !ended.Success() {
		s.t.Errorf("after SIGTERM, the server ended with %v", ended)
	}
}

func (s *site) logged() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.log.String()
}

// until waits for a check to pass.
func (s *site) until(check func() error) {
	s.t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Since(began) > patience {
			s.t.Fatal(err)
		}
	}
}

// errNoReply is the cause of an error when the server was not there, or went away.
var errNoReply = errors.New("there was no reply")

// send takes a request such as "GET /metrics", and returns the body of a success.
func (s *site) send(ctx context.Context, line string, body []byte, accept string) ([]byte, error) {
	address := s.address.Load()
	if address == nil {
		return nil, errNoReply
	}
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(ctx, method, *address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", cmp.Or(accept, "*/*"))
	response, err := s.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	switch {
	case os.IsTimeout(err) && ctx.Err() == nil:
		return nil, fmt.Errorf("the server hangs: %w", err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNoReply, err)
	case response.StatusCode >= 300:
		return nil, fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(body))
	}
	return body, nil
}

// run also returns the whole reply. The events of a stream must add up to its result.
func (s *site) run(ctx context.Context, request mayfly.Request, streamed bool) (result mayfly.Result, reply []byte, err error) {
	body, err := json.Marshal(request)
	if err == nil {
		reply, err = s.send(ctx, "POST /v1/run", body, map[bool]string{true: "text/event-stream"}[streamed])
	}
	if err != nil {
		return result, nil, err
	} else if !streamed {
		return result, reply, json.Unmarshal(reply, &result)
	}
	texts := map[string]string{}
	for event := range strings.SplitSeq(string(reply), "\n\n") {
		kind, data, _ := strings.Cut(strings.TrimPrefix(event, "event: "), "\ndata: ")
		var piece struct{ Text string }
		switch kind {
		case "stdout", "stderr":
			err = cmp.Or(err, json.Unmarshal([]byte(data), &piece))
			texts[kind] += piece.Text
		case "escalated":
			clear(texts)
		case "error":
			return result, reply, errors.New(data)
		case "result":
			err = cmp.Or(err, json.Unmarshal([]byte(data), &result))
		}
	}
	if err == nil && (result.ID == "" || texts["stdout"] != result.Stdout || texts["stderr"] != result.Stderr) {
		err = wrong("the stream does not add up to its result: %.300q", reply)
	}
	return result, reply, err
}

// list returns the JSON Lines of a command.
func list[T any](s *site, arguments ...string) (all []T) {
	s.t.Helper()
	out, err := s.command(append(arguments, "--json")...).Output()
	for lines := json.NewDecoder(bytes.NewReader(out)); err == nil && lines.More(); {
		all = append(all, *new(T))
		err = lines.Decode(&all[len(all)-1])
	}
	if err != nil {
		s.t.Fatalf("mayfly %s: %v", arguments, err)
	}
	return all
}
