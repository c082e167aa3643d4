package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// oddName would be wildcards, tokens and a command if NATS ever read it.
const oddName = "a.* > $JS.API é"

func TestMovingToOneNATSServer(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)

	// A server on its own fills an embedded store.
	dir := t.TempDir()
	embedded := []string{"MAYFLY_CLUSTER_NATS_URL=", "MAYFLY_STORE_DIR=" + dir}
	_, f.key = f.newKey(embedded...)
	f.expect(0, "banned", append(embedded, "bans", "add", "app/eve")...)
	alone := f.start("serve", embedded...)
	f.await(alone)
	content := strings.Repeat(rand.Text(), 100_000)
	files := alone.upload("name=a.txt&user="+url.QueryEscape(oddName), content)
	first := alone.run("x = 41; open('b.txt', 'w').write('b')", "user", oddName, "notebook", oddName)
	check(alone.Stop())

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

	const code = "x + 1, open('b.txt').read(), len(open('a.txt').read())"
	usingAll := request(code, "user", oddName, "notebook", oddName, "files", files)
	for range 2 {
		f.until("it is not ready", func() bool { return !server.ready() })
		server.expect(503, "cannot read its store", "POST /v1/run", request("1"))
		server.expect(503, "cannot read its store", "POST /v1/files?name=a", "a")
		server.expect(200, "ok", "GET /healthz", "")

		check(f.nats.Servers[0].Start())
		f.await(server)
		server.expect(200, fmt.Sprintf(`"text":"(42, 'b', %d)"`, len(content)), "POST /v1/run", usingAll)
		f.nats.Kill()
	}

	check(f.nats.Servers[0].Start())
	f.await(server)
	server.expect(200, `"rule":"ban"`, "POST /v1/run", request("1", "user", "eve"))
	server.expect(200, `{"files":[]}`, "GET /v1/files?user=*", "")
	server.expect(200, "no worker is connected", "POST /v1/run", request("1", "engine", "gvisor"))
	f.expect(0, first.ID, "audit", "--user", "app/"+oddName, "--since", "1h")
	f.expect(0, "replicas: 1", "doctor")
}

func theStoreIsBarredToWorkers(f *fleet) {
	quiet := nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})
	conn := must(nats.Connect(f.nats.URL(), nats.UserInfo("worker", "wp"), quiet))
	defer conn.Close()
	refused := func(text string) bool {
		check(conn.Flush())
		err := conn.LastError()
		return err != nil && strings.Contains(err.Error(), text)
	}

	for _, subject := range []string{
		"$JS.API.INFO", "$KV.mayfly_keys.x", "$O.mayfly_objects.C.x", "mayfly.audit.x", "_INBOX.x", "mayfly.worker.x",
	} {
		check(conn.Publish(subject, nil))
		if !refused(`Publish to "` + subject) {
			f.t.Errorf("a worker may publish to %s: %v", subject, conn.LastError())
		}
	}
	for _, subject := range []string{">", "_INBOX.>", "$KV.>", "mayfly.audit.>", "mayfly.server.>"} {
		must(conn.SubscribeSync(subject))
		if !refused(`Subscription to "` + subject) {
			f.t.Errorf("a worker may subscribe to %s", subject)
		}
	}
}

func TestAClusterOfServersAndWorkers(t *testing.T) {
	t.Parallel()
	docker := testenv.Docker(t)
	f := newFleet(t, 3)
	_, f.key = f.newKey()
	f.servers = []*node{f.start("serve", "MAYFLY_POLICY_SCREEN=false"), f.start("serve")}
	f.workers = []*node{f.startWorker(docker), f.startWorker(docker)}
	f.await(f.servers...)
	f.await(f.workers...)
	for _, server := range f.servers {
		f.until("it sees a worker", func() bool {
			_, reply := server.send("GET /v1/engines", "")
			return strings.Contains(reply, "gvisor")
		})
	}

	// These are steps, not subtests: each leaves the fleet as the next needs it.
	largeThingsCross(f)
	bansAndKeysHoldEverywhere(f)
	aRunOutlivesItsWorker(f)
	nothingAcknowledgedIsLost(f)

	for _, worker := range f.workers {
		check(worker.Stop())
	}
	f.servers[0].expect(200, "no worker is connected", "POST /v1/run", request("1", "engine", "gvisor"))
	f.nats.Servers[0].Kill()
	f.nats.Servers[1].Kill()
	f.until("without a quorum it is not ready", func() bool { return !f.servers[0].ready() })
}

func largeThingsCross(f *fleet) {
	const code = `import mayfly, shutil, sys
shutil.copy('a.csv', 'b.csv')
x = sys.stdin.read()
len(mayfly.read_csv('a.csv'))`
	content := "n\n" + strings.Repeat("1234567\n", 400_000)
	files := f.servers[0].upload("name=a.csv", content)

	result := f.servers[1].run(code, "engine", "gvisor", "notebook", "n", "stdin", content, "files", files)
	if result.Value.Text != "400000" || len(result.Files) != 1 || string(result.Files[0].Data) != content {
		f.t.Fatalf("%+v, %d files", result.Value, len(result.Files))
	}
	result = f.servers[0].run("x == open('b.csv').read()", "notebook", "n")
	if result.Value.Text != "True" || result.Engine != mayfly.EngineWasm {
		f.t.Fatalf("%+v", result)
	}
}

func bansAndKeysHoldEverywhere(f *fleet) {
	const promisedDelay = time.Second
	host, port := testenv.Outside(f.t)
	lasting := f.key
	id, brief := f.newKey()
	f.key = brief

	f.servers[1].run("1", "user", "eve")
	connect := fmt.Sprintf("import socket; socket.socket().connect_ex((%q, %d))", host, port)
	f.servers[0].run(connect, "user", "eve", "engine", "gvisor")
	f.servers[0].expect(200, `"rule":"ban"`, "POST /v1/run", request("1", "user", "eve"))
	time.Sleep(promisedDelay)
	f.servers[1].expect(200, host, "POST /v1/run", request("1", "user", "eve"))

	f.expect(0, "", "keys", "revoke", id)
	time.Sleep(promisedDelay)
	for _, server := range f.servers {
		server.expect(401, "revoked", "POST /v1/run", request("1"))
	}
	f.key = lasting
}

func aRunOutlivesItsWorker(f *fleet) {
	const code = "import time; print(input(), flush=True); time.sleep(2)"
	body := request(code, "engine", "gvisor", "stdin", "begun")
	response, err := f.servers[0].open("POST /v1/run", body, "text/event-stream")
	check(err)
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	line := ""
	for !strings.Contains(line, "begun") {
		line = must(events.ReadString('\n'))
	}

	victim := f.workers[0]
	if !victim.busy() {
		victim = f.workers[1]
	}
	victim.Kill()

	rest := string(must(io.ReadAll(events)))
	results := strings.Count(rest, "event: result")
	if !strings.Contains(rest, "lost its worker") || results != 1 || !strings.Contains(rest, `"stdout":"begun\n"`) {
		f.t.Fatal(rest)
	}
	check(victim.Start())
	f.await(victim)
}
