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
	t       *testing.T
	nats    *testenv.NATS
	program string
	env     []string
	key     string // what requests are sent with

	servers []*node
	workers []*node
}

// A node is a server or a worker.
type node struct {
	testenv.Process
	fleet *fleet
	url   string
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

func newFleet(t *testing.T, natsServers int) *fleet {
	const passwords = "NATS_SERVER_PASSWORD: sp\nNATS_WORKER_PASSWORD: wp\n"
	deployed := must(os.ReadFile("../../deploy/nats.conf"))
	conf := filepath.Join(t.TempDir(), "nats.conf")
	check(os.WriteFile(conf, append([]byte(passwords), deployed...), 0o600))
	nats := testenv.StartNATS(t, natsServers, "--config", conf)

	return &fleet{
		t:       t,
		nats:    nats,
		program: buildCommand(t),
		env: []string{
			"MAYFLY_CLUSTER_NATS_URL=" + nats.URL(),
			"MAYFLY_CLUSTER_USER=server",
			"MAYFLY_CLUSTER_PASSWORD=sp",
			"MAYFLY_RUNTIME_DIR=" + ownRuntime(t),
			"DOCKER_HOST=" + testenv.NoDocker,
		},
	}
}

// buildCommand returns the path of a new binary. The test's own would do, but with the race detector a server takes a
// minute to start.
func buildCommand(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "mayfly")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as "make build" has it, and so has cached it
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

// ownRuntime returns a folder with the runtime in it, and a cache of files of its own.
func ownRuntime(t *testing.T) string {
	shared := testenv.Runtime()
	own := t.TempDir()
	for _, entry := range must(os.ReadDir(shared)) {
		name := entry.Name()
		if !strings.HasPrefix(name, "cluster-files-") && name != "staging" {
			check(os.Symlink(filepath.Join(shared, name), filepath.Join(own, name)))
		}
	}
	return own
}

// command returns what mayfly printed on both streams. Leading arguments with "=" are for its environment.
func (f *fleet) command(args ...string) (output string, exitCode int) {
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	command := exec.CommandContext(f.t.Context(), f.program, args[first:]...)
	command.Env = slices.Concat(os.Environ(), f.env, args[:first])
	printed, _ := command.CombinedOutput() // the exit code tells of a failure
	return string(printed), command.ProcessState.ExitCode()
}

// expect runs a command, which must exit with the code and print the text.
func (f *fleet) expect(code int, text string, args ...string) string {
	f.t.Helper()
	output, got := f.command(args...)
	if got != code || !strings.Contains(output, text) {
		f.t.Fatalf("%q: want exit %d and %q, got %d: %s", args, code, text, got, output)
	}
	return output
}

func (f *fleet) newKey(env ...string) (id, secret string) {
	output := f.expect(0, "", append(env, "keys", "create", "app", "--end-users", "--json")...)
	key := parse[struct{ ID, Key string }](output)
	return key.ID, key.Key
}

// start starts "mayfly serve" or "mayfly worker", and does not wait for it to be ready.
func (f *fleet) start(kind string, env ...string) *node {
	address := testenv.Address()
	n := &node{
		fleet: f,
		url:   "http://" + address,
		Process: testenv.Process{
			Command: []string{f.program, kind, "--listen", address},
			Log:     filepath.Join(f.t.TempDir(), "log"),
			Env:     slices.Concat(f.env, []string{"MAYFLY_RUNTIME_DIR=" + ownRuntime(f.t)}, env),
		},
	}
	check(n.Start())
	f.t.Cleanup(func() {
		if err := n.Stop(); err != nil || f.t.Failed() {
			f.t.Errorf("%s at %s: %v\n%s", kind, address, err, n.Said())
		}
	})
	return n
}

func (f *fleet) startWorker(docker string) *node {
	return f.start("worker",
		"DOCKER_HOST="+docker,
		"MAYFLY_CLUSTER_USER=worker",
		"MAYFLY_CLUSTER_PASSWORD=wp",
		"MAYFLY_GVISOR_POOL=0",
		"MAYFLY_WORKER_SLOTS=2",
	)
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
		f.until(n.url+" is ready", n.ready)
	}
}

func (n *node) ready() bool { return testenv.Answers(n.url + "/readyz") }

// open sends a request such as "POST /v1/run".
func (n *node) open(line, body, accept string) (*http.Response, error) {
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(n.fleet.t.Context(), method, n.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+n.fleet.key)
	request.Header.Set("Accept", accept)
	request.Close = true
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

// expect returns the reply, which must have the status and the text in it.
func (n *node) expect(status int, text, line, body string) string {
	n.fleet.t.Helper()
	got, reply := n.send(line, body)
	if got != status || !strings.Contains(reply, text) {
		n.fleet.t.Fatalf("%s %.200s: want %d with %q, got %d %.600s", line, body, status, text, got, reply)
	}
	return reply
}

// run runs code that must succeed.
func (n *node) run(code string, fields ...any) mayfly.Result {
	n.fleet.t.Helper()
	return parse[mayfly.Result](n.expect(200, `"status":"success"`, "POST /v1/run", request(code, fields...)))
}

// upload stores a file, and returns the value of "files" that gives it to a run.
func (n *node) upload(query, content string) any {
	n.fleet.t.Helper()
	upload := parse[mayfly.Upload](n.expect(201, "", "POST /v1/files?"+query, content))
	return []map[string]string{{"id": upload.ID}}
}

func (n *node) busy() bool {
	_, metrics := n.send("GET /metrics", "")
	return strings.Contains(metrics, "\nmayfly_worker_load ") && !strings.Contains(metrics, "\nmayfly_worker_load 0\n")
}

// request makes a run's JSON from its code, and the names and values of other fields.
func request(code string, fields ...any) string {
	all := map[string]any{"code": code}
	for pair := range slices.Chunk(fields, 2) {
		all[fmt.Sprint(pair[0])] = pair[1]
	}
	return string(must(json.Marshal(all)))
}

func parse[T any](reply string) T {
	var value T
	check(json.Unmarshal([]byte(reply), &value))
	return value
}
