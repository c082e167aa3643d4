package main

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// clientPause keeps the uploads from reaching their quota.
const clientPause = 150 * time.Millisecond

// nothingAcknowledgedIsLost kills each process in turn under load. Every client must get through while that one is
// down, and again once it is back.
func nothingAcknowledgedIsLost(f *fleet) {
	f.servers[0].run("marks = ['first']; open('last', 'w').write('first')", "notebook", "shared")
	l := &ledger{fleet: f, files: map[string]string{}, steps: map[int]string{1: "first"}}
	load := startLoad(f, l.addStep, l.addStep, l.runInWasm, l.runInContainer, l.upload, l.ban)
	defer load.stop()

	for i, server := range f.nats.Servers {
		server.Kill()
		load.awaitProgress(fmt.Sprint("without NATS server ", i))
		check(server.Start())
		check(f.nats.Await())
	}
	for _, n := range []*node{f.servers[0], f.workers[0], f.servers[1], f.workers[1]} {
		n.Kill()
		load.awaitProgress("without " + n.url)
		check(n.Start())
		f.await(n)
	}
	load.awaitProgress("at the end")
	load.stop()
	l.verify()
}

// A client makes one request of a server, and reports whether it was acknowledged.
type client func(server *node) bool

// A load is clients that ask the servers in turn, over and over.
type load struct {
	fleet        *fleet
	acknowledged []atomic.Int64 // for each client
	stopping     atomic.Bool
	clients      sync.WaitGroup
}

func startLoad(f *fleet, clients ...client) *load {
	l := &load{fleet: f, acknowledged: make([]atomic.Int64, len(clients))}
	for i, ask := range clients {
		l.clients.Go(func() {
			for turn := i; !l.stopping.Load(); turn++ {
				if ask(f.servers[turn%len(f.servers)]) {
					l.acknowledged[i].Add(1)
				}
				time.Sleep(clientPause)
			}
		})
	}
	return l
}

// awaitProgress waits for two more successes of each client, since the first may be of a request from before.
func (l *load) awaitProgress(when string) {
	targets := make([]int64, len(l.acknowledged))
	for i := range targets {
		targets[i] = l.acknowledged[i].Load() + 2
	}
	for i, target := range targets {
		l.fleet.until(fmt.Sprint("client ", i, " gets through ", when), func() bool {
			return l.acknowledged[i].Load() >= target
		})
	}
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.clients.Wait()
}

// A ledger is what clients were told has happened. Its methods are those clients.
type ledger struct {
	fleet *fleet

	mutex sync.Mutex
	runs  []string
	files map[string]string // contents, by ID
	steps map[int]string    // what each added to the notebook's list
	bans  []string
}

// run notes any run that has a result, and reports whether it succeeded.
func (l *ledger) run(server *node, body string) (result mayfly.Result, succeeded bool) {
	status, reply := server.send("POST /v1/run", body)
	if status != 200 {
		return result, false
	}
	result = parse[mayfly.Result](reply)
	if result.Status != mayfly.StatusSuccess && result.Status != mayfly.StatusUnavailable {
		l.fleet.t.Errorf("%s: %s", body, reply)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.runs = append(l.runs, result.ID)
	return result, result.Status == mayfly.StatusSuccess
}

func (l *ledger) runInWasm(server *node) bool {
	_, succeeded := l.run(server, request("1"))
	return succeeded
}

func (l *ledger) runInContainer(server *node) bool {
	_, succeeded := l.run(server, request("1", "engine", "gvisor"))
	return succeeded
}

func (l *ledger) addStep(server *node) bool {
	// The file is replaced at each step, so that there is always something to collect.
	const code = "assert open('last').read() == marks[-1]; marks.append(%q); open('last', 'w').write(marks[-1])"
	mark := rand.Text()[:8]
	result, succeeded := l.run(server, request(fmt.Sprintf(code, mark), "notebook", "shared"))
	if !succeeded {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	step := result.Notebook.Step
	if l.steps[step] != "" {
		l.fleet.t.Errorf("step %d was committed twice", step)
	}
	l.steps[step] = mark
	return true
}

func (l *ledger) upload(server *node) bool {
	content := strings.Repeat(rand.Text(), 11_000)
	status, reply := server.send("POST /v1/files?name=a", content)
	if status != 201 {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.files[parse[mayfly.Upload](reply).ID] = content
	return true
}

func (l *ledger) ban(*node) bool {
	user := rand.Text()
	if _, exitCode := l.fleet.command("bans", "add", "app/"+user); exitCode != 0 {
		return false
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.bans = append(l.bans, user)
	return true
}

// verify looks for all that was acknowledged, on every server.
func (l *ledger) verify() {
	t := l.fleet.t
	t.Logf("acknowledged: %d runs, %d steps, %d uploads, %d bans", len(l.runs), len(l.steps), len(l.files), len(l.bans))
	trail := l.fleet.expect(0, "", "audit", "--json")
	for _, id := range l.runs {
		if records := strings.Count(trail, `"id":"`+id); records != 1 {
			t.Errorf("the run %s has %d records", id, records)
		}
	}

	for i, server := range l.fleet.servers {
		for id, content := range l.files {
			server.expect(200, content, "GET /v1/files/"+id+"/content", "")
		}
		for _, user := range l.bans {
			server.expect(200, `"rule":"ban"`, "POST /v1/run", request("1", "user", user))
		}
		marks := parse[[]string](string(server.run("marks", "notebook", "shared").Value.JSON))
		for step, mark := range l.steps {
			if step > len(marks) || marks[step-1] != mark {
				t.Errorf("on server %d, step %d added %s, and the list is %q", i, step, mark, marks)
			}
		}
	}
}
