//go:build compat

package compat

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var binary = flag.String("mayfly", "../bin/mayfly", "the command to test")

// salesCSV is the input of the tests that need one.
const salesCSV = "region,units,price\nnorth,3,1.5\nsouth,4,2.25\nnorth,5,\n"

// An install is the command under test, with a working folder, a store and settings of its own. It has no Docker.
type install struct {
	t        *testing.T
	binary   string
	dir      string
	storeDir string
	env      []string
}

func newInstall(t *testing.T) *install {
	t.Helper()
	path, err := filepath.Abs(*binary)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); err != nil {
		t.Fatalf(`%v: run "make build"`, err)
	}

	state := t.TempDir()
	m := &install{
		t:        t,
		binary:   path,
		dir:      t.TempDir(),
		storeDir: filepath.Join(state, "mayfly"),
		env:      []string{"XDG_STATE_HOME=" + state, "DOCKER_HOST=" + testenv.NoDocker},
	}
	writeFile(t, filepath.Join(m.dir, "sales.csv"), salesCSV)
	return m
}

// with returns the same install with more NAME=VALUE pairs in its environment.
func (m *install) with(env ...string) *install {
	changed := *m
	changed.env = append(append([]string{}, m.env...), env...)
	return &changed
}

func (m *install) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(m.t.Context(), m.binary, args...)
	command.Dir = m.dir
	command.Env = append(os.Environ(), m.env...)
	return command
}

// An outcome is how a command ended.
type outcome struct {
	exitCode int
	stdout   string
	stderr   string
}

// try runs the command, which may fail.
func (m *install) try(stdin string, args ...string) outcome {
	m.t.Helper()
	var stdout, stderr bytes.Buffer
	command := m.command(args...)
	command.Stdin = strings.NewReader(stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr

	err := command.Run()
	if command.ProcessState == nil {
		m.t.Fatal(err)
	}
	return outcome{exitCode: command.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
}

// expect runs the command, which must exit with the code, and returns its standard output.
func (m *install) expect(exitCode int, stdin string, args ...string) string {
	m.t.Helper()
	got := m.try(stdin, args...)
	if got.exitCode != exitCode {
		m.t.Fatalf("mayfly %q exits %d, not %d:\n%s%s", args, got.exitCode, exitCode, got.stdout, got.stderr)
	}
	return got.stdout
}

// run runs the command, which must succeed, and returns its standard output.
func (m *install) run(args ...string) string {
	m.t.Helper()
	return m.expect(0, "", args...)
}

// A server is a running "mayfly serve", as the holder of one key sees it.
type server struct {
	t       *testing.T
	process *testenv.Process
	url     string
	key     string
}

// serve starts a server that lasts until it is stopped or the test ends.
func (m *install) serve() *server {
	m.t.Helper()
	address := testenv.Address()
	process := &testenv.Process{
		Command: []string{m.binary, "serve", "--listen", address},
		Env:     m.env,
		Log:     filepath.Join(m.t.TempDir(), "serve.log"),
	}
	if err := process.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(process.Kill)

	url := "http://" + address
	if !testenv.Eventually(func() bool { return testenv.Answers(url + "/readyz") }) {
		m.t.Fatalf("the server is not ready:\n%s", process.Said())
	}
	return &server{t: m.t, process: process, url: url}
}

func (s *server) stop() {
	s.t.Helper()
	if err := s.process.Stop(); err != nil {
		s.t.Fatalf("stopping the server: %v\n%s", err, s.process.Said())
	}
}

// as returns the same server as the holder of another key sees it.
func (s *server) as(key string) *server {
	changed := *s
	changed.key = key
	return &changed
}

// A reply is an HTTP response that has been read.
type reply struct {
	status    int
	mediaType string
	body      string
}

// send makes a request to a route such as "GET /healthz". The headers are pairs of a name and a value.
func (s *server) send(route, body string, headers ...string) reply {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}

	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return reply{status: response.StatusCode, mediaType: mediaType, body: string(content)}
}

// expect makes a request, whose reply must have the status, and returns the reply's body.
func (s *server) expect(status int, route, body string) string {
	s.t.Helper()
	got := s.send(route, body)
	if got.status != status {
		s.t.Fatalf("%s gives %d, not %d: %s", route, got.status, status, got.body)
	}
	return got.body
}

// upload stores salesCSV, with the query added to the URL, and returns its ID.
func (s *server) upload(query string) string {
	s.t.Helper()
	body := s.expect(http.StatusCreated, "POST /v1/files?name=sales.csv"+query, salesCSV)
	return decode[struct{ ID string }](s.t, body).ID
}
