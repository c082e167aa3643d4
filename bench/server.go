package main

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const (
	httpClients      = 64
	smallRequest     = `{"code": "print(1)"}`
	smallAnswer      = `"stdout":"1\n"`
	containerRequest = `{"code": "print(1)", "engine": "gvisor"}`
	successAnswer    = `"status":"success"`
)

// A server is "mayfly serve" or "mayfly worker" in a process of its own, with a key and an audit trail.
type server struct {
	process *testenv.Process
	url     string
	key     string
	client  *http.Client
}

// startServer runs a subcommand of the binary, and waits until it is ready. Unless env says otherwise, it has no
// Docker.
func startServer(binary, subcommand string, env ...string) *server {
	env = append([]string{"DOCKER_HOST=" + testenv.NoDocker, "MAYFLY_GVISOR_POOL=1"}, env...)
	address := testenv.Address()
	process := &testenv.Process{
		Command: []string{binary, subcommand, "--listen", address},
		Env:     env,
		Log:     filepath.Join(scratch, address),
	}
	s := &server{
		process: process,
		url:     "http://" + address,
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: httpClients}},
	}
	s.key = s.newKey()
	check(process.Start())
	s.await(func() bool { return testenv.Answers(s.url + "/readyz") })
	return s
}

// newKey makes one for a user of its own, and returns its secret.
func (s *server) newKey() string {
	binary := s.process.Command[0]
	create := newCommand(s.process.Env, binary, "keys", "create", newUser(), "--metrics", "--end-users")
	create.Stderr = nil // It has advice for people.
	return strings.TrimSpace(string(must(create.Output())))
}

func (s *server) stop() {
	s.client.CloseIdleConnections() // The server would wait a while for those that were never used.
	check(s.process.Stop())
}

// await stops the benchmark, with the server's log, unless the condition comes to hold.
func (s *server) await(holds func() bool) {
	if !testenv.Eventually(holds) {
		panic(s.process.Said())
	}
}

// awaitRest waits until the server and its children use no processor time, as when a spare child has started.
func (s *server) awaitRest() {
	s.await(func() bool {
		pause := func() { time.Sleep(40 * time.Millisecond) }
		return processorTimeDuring([]*testenv.Process{s.process}, pause) == 0
	})
}

var poolHasOne = regexp.MustCompile(`(?m)^mayfly_pool_ready\S* 1$`)

// awaitPool waits until a container is ready.
func (s *server) awaitPool() {
	s.await(func() bool {
		response := s.send(must(http.NewRequestWithContext(ctx, http.MethodGet, s.url+"/metrics", nil)))
		defer response.Body.Close()
		return poolHasOne.Match(must(io.ReadAll(response.Body)))
	})
}

func (s *server) send(request *http.Request) *http.Response {
	request.Header.Set("Authorization", "Bearer "+s.key)
	return must(s.client.Do(request))
}

// post starts a run, and asks for a reply of the media type.
func (s *server) post(ctx context.Context, body, mediaType string) *http.Response {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/v1/run", strings.NewReader(body)))
	request.Header.Set("Accept", mediaType)
	return s.send(request)
}

// run stops the benchmark unless the reply contains what is wanted.
func (s *server) run(body, want string) {
	response := s.post(ctx, body, "application/json")
	defer response.Body.Close()
	contains(string(must(io.ReadAll(response.Body))), want)
}

func (s *server) runSmall() {
	s.run(smallRequest, smallAnswer)
}

// flood has many clients share so many small runs.
func (s *server) flood(requests int) {
	concurrently(httpClients, requests, func(_, _ int) { s.runSmall() })
}
