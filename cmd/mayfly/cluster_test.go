package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// odd would be wildcards, tokens and a command if NATS ever read it.
const odd = "a.* > $JS.API é"

func TestMovingToOneNATSServer(t *testing.T) {
	t.Parallel()
	f, dir := newFleet(t, 1), t.TempDir()
	content := strings.Repeat(rand.Text(), 100_000)
	embedded := []string{"MAYFLY_CLUSTER_NATS_URL=", "MAYFLY_STORE_DIR=" + dir}
	_, f.key = f.newKey(embedded...)
	f.expect(0, "banned", append(embedded, "bans", "add", "app/eve")...)
	alone := f.start("serve", embedded...)
	f.await(alone)
	file := parse[uploads.Upload](alone.expect(201, "", "POST /v1/files?name=a.txt&user="+url.QueryEscape(odd), content))
	first := alone.run("x = 41; open('b.txt', 'w').write('b')", "user", odd, "notebook", odd)
	must(0, alone.Stop())

	f.expect(2, "no store to copy", "cluster", "copy", t.TempDir())
	f.expect(2, "there is no cluster", append(embedded, "cluster", "copy")...)
	f.expect(4, "no Docker engine answers", "worker")
	f.expect(2, "Authorization Violation", "MAYFLY_CLUSTER_PASSWORD=wrong", "serve")
	f.expect(0, "copied 5 documents, 2 files and 1 audit records", "cluster", "copy", dir)
	f.expect(0, "copied 0 documents, 0 files and 0 audit records", "cluster", "copy", dir)

	theStoreIsBarredToWorkers(f)

	// A server may start before NATS does.
	f.nats.Kill()
	f.expect(4, "no NATS server answers", "bans", "list")
	server := f.start("serve")
	f.until("it is alive", func() bool { return testenv.Answers(server.url + "/healthz") })
	for range 2 {
		f.until("it is not ready", func() bool { return !testenv.Answers(server.url + "/readyz") })
		server.expect(503, "cannot read its store", "POST /v1/run", request("1"))
		server.expect(503, "cannot read its store", "POST /v1/files?name=a", "a")
		server.expect(200, "ok", "GET /healthz", "")
		must(0, f.nats.Servers[0].Start())
		f.await(server)
		server.expect(200, fmt.Sprintf(`"text":"(42, 'b', %d)"`, len(content)), "POST /v1/run",
			request("x + 1, open('b.txt').read(), len(open('a.txt').read())", "user", odd, "notebook", odd, "files", []any{map[string]string{"id": file.ID}}))
		f.nats.Kill()
	}
	must(0, f.nats.Servers[0].Start())
	f.await(server)
	server.expect(200, `"rule":"ban"`, "POST /v1/run", request("1", "user", "eve"))
	server.expect(200, `{"files":[]}`, "GET /v1/files?user=*", "")
	server.expect(200, "no worker is connected", "POST /v1/run", request("1", "engine", "gvisor"))
	f.expect(0, first.ID, "audit", "--user", "app/"+odd, "--since", "1h")
	f.expect(0, "replicas: 1", "doctor")
}

func TestAClusterOfServersAndWorkers(t *testing.T) {
	t.Parallel()
	docker, f := testenv.Docker(t), newFleet(t, 3)
	_, f.key = f.newKey()
	servers := []*node{f.start("serve", "MAYFLY_POLICY_SCREEN=false"), f.start("serve")}
	workers := []*node{f.worker(docker), f.worker(docker)}
	f.await(append(servers, workers...)...)
	for _, server := range servers {
		f.until("it sees a worker", func() bool { _, reply := server.send("GET /v1/engines", ""); return strings.Contains(reply, "gvisor") })
	}
	// The parts are steps, not subtests: each leaves the fleet as the next needs it.
	for _, step := range []func(f *fleet, servers, workers []*node){largeThingsCross, bansAndKeysHoldEverywhere, aRunOutlivesItsWorker, nothingAcknowledgedIsLost} {
		step(f, servers, workers)
	}
	for _, worker := range workers {
		must(0, worker.Stop())
	}
	servers[0].expect(200, "no worker is connected", "POST /v1/run", request("1", "engine", "gvisor"))
	f.nats.Servers[0].Kill()
	f.nats.Servers[1].Kill()
	f.until("without a quorum it is not ready", func() bool { return !testenv.Answers(servers[0].url + "/readyz") })
}

func largeThingsCross(f *fleet, servers, _ []*node) {
	content := "n\n" + strings.Repeat("1234567\n", 400_000)
	file := parse[uploads.Upload](servers[0].expect(201, "", "POST /v1/files?name=a.csv", content))
	const code = "import mayfly, shutil, sys; shutil.copy('a.csv', 'b.csv'); x = sys.stdin.read(); len(mayfly.read_csv('a.csv'))"
	r := servers[1].run(code, "engine", "gvisor", "notebook", "n", "stdin", content, "files", []any{map[string]string{"id": file.ID}})
	if r.Value.Text != "400000" || len(r.Files) != 1 || string(r.Files[0].Data) != content {
		f.t.Fatalf("%+v, %d files", r.Value, len(r.Files))
	}
	if r := servers[0].run("x == open('b.csv').read()", "notebook", "n"); r.Value.Text != "True" || r.Engine != mayfly.EngineWasm {
		f.t.Fatalf("%+v", r)
	}
}

func bansAndKeysHoldEverywhere(f *fleet, servers, _ []*node) {
	host, port := testenv.Outside(f.t)
	lasting := f.key
	id, brief := f.newKey()
	f.key = brief
	servers[1].run("1", "user", "eve")
	servers[0].run(fmt.Sprintf("import socket; socket.socket().connect_ex((%q, %d))", host, port), "user", "eve", "engine", "gvisor")
	servers[0].expect(200, `"rule":"ban"`, "POST /v1/run", request("1", "user", "eve"))
	time.Sleep(time.Second) // which is the promise
	servers[1].expect(200, host, "POST /v1/run", request("1", "user", "eve"))
	f.expect(0, "", "keys", "revoke", id)
	time.Sleep(time.Second)
	for _, server := range servers {
		server.expect(401, "revoked", "POST /v1/run", request("1"))
	}
	f.key = lasting
}

func aRunOutlivesItsWorker(f *fleet, servers, workers []*node) {
	const code = "import time; print(input(), flush=True); time.sleep(2)"
	response, err := servers[0].open("POST /v1/run", request(code, "engine", "gvisor", "stdin", "begun"), "text/event-stream")
	must(0, err)
	defer response.Body.Close()
	events, victim := bufio.NewReader(response.Body), workers[0]
	for !strings.Contains(must(events.ReadString('\n')), "begun") {
		continue
	}
	if !victim.busy() {
		victim = workers[1]
	}
	victim.Kill()
	rest := string(must(io.ReadAll(events)))
	if !strings.Contains(rest, "lost its worker") || strings.Count(rest, "event: result") != 1 || !strings.Contains(rest, `"stdout":"begun\n"`) {
		f.t.Fatal(rest)
	}
	must(0, victim.Start())
	f.await(victim)
}

func theStoreIsBarredToWorkers(f *fleet) {
	conn := must(nats.Connect(f.nats.URL(), nats.UserInfo("worker", "wp"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	defer conn.Close()
	for _, subject := range []string{"$JS.API.INFO", "$KV.mayfly_keys.x", "$O.mayfly_objects.C.x", "mayfly.audit.x", "_INBOX.x", "mayfly.worker.x"} {
		must(0, errors.Join(conn.Publish(subject, nil), conn.Flush()))
		if err := conn.LastError(); err == nil || !strings.Contains(err.Error(), `Publish to "`+subject) {
			f.t.Errorf("a worker may publish to %s: %v", subject, err)
		}
	}
	for _, subject := range []string{">", "_INBOX.>", "$KV.>", "mayfly.audit.>", "mayfly.server.>"} {
		must(conn.SubscribeSync(subject))
		if must(0, conn.Flush()); !strings.Contains(conn.LastError().Error(), `Subscription to "`+subject) {
			f.t.Errorf("a worker may subscribe to %s", subject)
		}
	}
}
