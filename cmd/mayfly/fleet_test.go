package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A fleet is real processes of the command, on NATS as deploy/nats.conf sets it up.
type fleet struct {
	t    *testing.T
	nats *testenv.NATS
	env  []string
	key  string

	program string
}

// A node is a server or a worker.
type node struct {
	testenv.Process
	fleet *fleet
	url   string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFleet(t *testing.T, natsServers int) *fleet {
	conf := filepath.Join(t.TempDir(), "nats.conf")
	text := "NATS_SERVER_PASSWORD: sp\nNATS_WORKER_PASSWORD: wp\n" + string(must(os.ReadFile("../../deploy/nats.conf")))
	must(0, os.WriteFile(conf, []byte(text), 0o600))
	f := &fleet{t: t, nats: testenv.StartNATS(t, natsServers, "--config", conf)}
	// The test's own binary would do, but with the race detector a server takes a minute to start.
	f.program = filepath.Join(t.TempDir(), "mayfly")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", f.program, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as "make build" has it, and so has cached it
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	f.env = []string{
		"MAYFLY_CLUSTER_NATS_URL=" + f.nats.URL(), "MAYFLY_CLUSTER_USER=server", "MAYFLY_CLUSTER_PASSWORD=sp",
		"MAYFLY_RUNTIME_DIR=" + ownRuntime(t), "DOCKER_HOST=" + testenv.NoDocker,
	}
	return f
}

// ownRuntime returns a folder with the runtime in it, and a cache of files of its own.
func ownRuntime(t *testing.T) string {
	shared, own := testenv.Runtime(), t.TempDir()
	for _, entry := range must(os.ReadDir(shared)) {
		if entry.Name() != "cluster-files-1" && entry.Name() != "staging" {
			must(0, os.Symlink(filepath.Join(shared, entry.Name()), filepath.Join(own, entry.Name())))
		}
	}
	return own
}

// command returns what mayfly printed on both streams, and its exit code. Leading
// arguments with "=" are for its environment.
func (f *fleet) command(args ...string) (string, int) {
	env := slices.Concat(os.Environ(), f.env)
	for ; strings.Contains(args[0], "="); args = args[1:] {
		env = append(env, args[0])
	}
	command := exec.CommandContext(f.t.Context(), f.program, args...)
	command.Env = env
	said, _ := command.CombinedOutput()
	return string(said), command.ProcessState.ExitCode()
}

func (f *fleet) expect(code int, text string, args ...string) string {
	f.t.Helper()
	said, exit := f.command(args...)
	if exit != code || !strings.Contains(said, text) {
		f.t.Fatalf("%q: want exit %d and %q, got %d: %s", args, code, text, exit, said)
	}
	return said
}

func (f *fleet) newKey(env ...string) (id, secret string) {
	var key struct{ ID, Key string }
	must(0, json.Unmarshal([]byte(f.expect(0, "", append(env, "keys", "create", "app", "--end-users", "--json")...)), &key))
	return key.ID, key.Key
}

func (f *fleet) start(kind string, env ...string) *node {
	address := testenv.Address()
	n := &node{fleet: f, url: "http://" + address, Process: testenv.Process{
		Command: []string{f.program, kind, "--listen", address}, Log: filepath.Join(f.t.TempDir(), "log"),
		Env: slices.Concat(f.env, []string{"MAYFLY_RUNTIME_DIR=" + ownRuntime(f.t)}, env),
	}}
	must(0, n.Start())
	f.t.Cleanup(func() {
		if err := n.Stop(); err != nil || f.t.Failed() {
			f.t.Errorf("%s at %s: %v\n%s", kind, address, err, n.Said())
		}
	})
	return n
}

func (f *fleet) worker(docker string) *node {
	return f.start("worker", "DOCKER_HOST="+docker, "MAYFLY_CLUSTER_USER=worker", "MAYFLY_CLUSTER_PASSWORD=wp", "MAYFLY_GVISOR_POOL=0", "MAYFLY_WORKER_SLOTS=2")
}

func (f *fleet) until(what string, holds func() bool) {
	f.t.Helper()
	if !testenv.Eventually(holds) {
		f.t.Fatal("never: " + what)
	}
}

func (f *fleet) await(nodes ...*node) {
	f.t.Helper()
	for _, n := range nodes {
		f.until(n.url+" is ready", func() bool { return testenv.Answers(n.url + "/readyz") })
	}
}

// open sends a request such as "POST /v1/run".
func (n *node) open(line, body, accept string) (*http.Response, error) {
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(n.fleet.t.Context(), method, n.url+path, strings.NewReader(body)))
	request.Header, request.Close = http.Header{"Authorization": {"Bearer " + n.fleet.key}, "Accept": {accept}}, true
	return http.DefaultClient.Do(request)
}

// send returns the status 0 if there was no whole reply.
func (n *node) send(line, body string) (status int, reply string) {
	response, err := n.open(line, body, "application/json")
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

func (n *node) expect(status int, text, line, body string) string {
	n.fleet.t.Helper()
	got, reply := n.send(line, body)
	if got != status || !strings.Contains(reply, text) {
		n.fleet.t.Fatalf("%s %.200s: want %d with %q, got %d %.600s", line, body, status, text, got, reply)
	}
	return reply
}

// request makes a run's JSON from its code, and the names and values of other fields.
func request(code string, fields ...any) string {
	all := map[string]any{"code": code}
	for pair := range slices.Chunk(fields, 2) {
		all[fmt.Sprint(pair[0])] = pair[1]
	}
	return string(must(json.Marshal(all)))
}

func parse[T any](reply string) (value T) {
	must(0, json.Unmarshal([]byte(reply), &value))
	return value
}

func (n *node) run(code string, fields ...any) mayfly.Result {
	n.fleet.t.Helper()
	return parse[mayfly.Result](n.expect(200, `"status":"success"`, "POST /v1/run", request(code, fields...)))
}

func (n *node) busy() bool {
	_, metrics := n.send("GET /metrics", "")
	return strings.Contains(metrics, "\nmayfly_worker_load ") && !strings.Contains(metrics, "\nmayfly_worker_load 0\n")
}
