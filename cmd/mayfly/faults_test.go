package main

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
)

// A ledger is what clients were told has happened.
type ledger struct {
	mutex sync.Mutex
	runs  []string
	files map[string]string // contents, by ID
	steps map[int]string    // what each added to the notebook's list
	bans  []string
}

func (l *ledger) note(change func()) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
	return true
}

// A client makes one request of a server, and reports whether it was acknowledged.
type client func(server *node) bool

func (l *ledger) clients(f *fleet) []client {
	run := func(server *node, body string) (r mayfly.Result, ok bool) {
		status, reply := server.send("POST /v1/run", body)
		if status != 200 {
			return r, false
		} else if r = parse[mayfly.Result](reply); r.Status != mayfly.StatusSuccess && r.Status != mayfly.StatusUnavailable {
			f.t.Errorf("%s: %s", body, reply)
		}
		return r, l.note(func() { l.runs = append(l.runs, r.ID) }) && r.Status == mayfly.StatusSuccess
	}
	step := func(server *node) bool {
		mark := rand.Text()[:8]
		// The file is replaced at each step, so that there is always something to collect.
		r, ok := run(server, request(fmt.Sprintf("assert open('last').read() == marks[-1]; marks.append(%q); open('last', 'w').write(marks[-1])", mark), "notebook", "shared"))
		return ok && l.note(func() {
			if l.steps[r.Notebook.Step] != "" {
				f.t.Errorf("step %d was committed twice", r.Notebook.Step)
			}
			l.steps[r.Notebook.Step] = mark
		})
	}
	return []client{
		step, step,
		func(server *node) bool { _, ok := run(server, request("1")); return ok },
		func(server *node) bool { _, ok := run(server, request("1", "engine", "gvisor")); return ok },
		func(server *node) bool {
			content := strings.Repeat(rand.Text(), 11_000)
			status, reply := server.send("POST /v1/files?name=a", content)
			return status == 201 && l.note(func() { l.files[parse[uploads.Upload](reply).ID] = content })
		},
		func(*node) bool {
			user := rand.Text()
			_, exit := f.command("bans", "add", "app/"+user)
			return exit == 0 && l.note(func() { l.bans = append(l.bans, user) })
		},
	}
}

// nothingAcknowledgedIsLost kills each process in turn under load. Every client must
// get through while that one is down, and again once it is back.
func nothingAcknowledgedIsLost(f *fleet, servers, workers []*node) {
	servers[0].run("marks = ['first']; open('last', 'w').write('first')", "notebook", "shared")
	l := &ledger{files: map[string]string{}, steps: map[int]string{1: "first"}}
	clients := l.clients(f)
	acknowledged := make([]atomic.Int64, len(clients))
	var load sync.WaitGroup
	var over atomic.Bool
	finish := func() { over.Store(true); load.Wait() }
	defer finish()
	for i, client := range clients {
		load.Go(func() {
			for turn := i; !over.Load(); turn++ {
				if client(servers[turn%2]) {
					acknowledged[i].Add(1)
				}
				time.Sleep(150 * time.Millisecond) // or the uploads would reach their quota
			}
		})
	}
	progress := func(when string) {
		targets := make([]int64, len(clients))
		for i := range targets {
			targets[i] = acknowledged[i].Load() + 2 // one may be from before
		}
		for i, target := range targets {
			f.until(fmt.Sprint("client ", i, " gets through ", when), func() bool { return acknowledged[i].Load() >= target })
		}
	}
	for i, server := range f.nats.Servers {
		server.Kill()
		progress(fmt.Sprint("without NATS server ", i))
		must(0, server.Start())
		must(0, f.nats.Await())
	}
	for _, n := range []*node{servers[0], workers[0], servers[1], workers[1]} {
		n.Kill()
		progress("without " + n.url)
		must(0, n.Start())
		f.await(n)
	}
	progress("at the end")
	finish()
	l.check(f, servers)
}

func (l *ledger) check(f *fleet, servers []*node) {
	f.t.Logf("acknowledged: %d runs, %d steps, %d uploads, %d bans", len(l.runs), len(l.steps), len(l.files), len(l.bans))
	trail := f.expect(0, "", "audit", "--json")
	for _, id := range l.runs {
		if n := strings.Count(trail, `"id":"`+id); n != 1 {
			f.t.Errorf("the run %s has %d records", id, n)
		}
	}
	for i, server := range servers {
		for id, content := range l.files {
			server.expect(200, content, "GET /v1/files/"+id+"/content", "")
		}
		for _, user := range l.bans {
			server.expect(200, `"rule":"ban"`, "POST /v1/run", request("1", "user", user))
		}
		marks := parse[[]string](string(server.run("marks", "notebook", "shared").Value.JSON))
		for step, mark := range l.steps {
			if step > len(marks) || marks[step-1] != mark {
				f.t.Errorf("on server %d, step %d added %s, and the list is %q", i, step, mark, marks)
			}
		}
	}
}
