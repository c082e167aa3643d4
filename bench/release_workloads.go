package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

const (
	tableRows = 100_000

	// computation spends its time in the interpreter: on calls, arithmetic, strings, a dict and a sort.
	computation = `
def key(n):
    return str(n * n % 1009)

counts = {}
for n in range(40_000):
    counts[key(n)] = counts.get(key(n), 0) + 1
print(sorted(counts.items())[:3])`
)

// releaseWorkloads returns those that this machine can run.
func releaseWorkloads() []workload {
	data := writeSales(tableRows)
	print1 := mayfly.Request{Code: "print(1)"}
	sql := mayfly.Request{Code: groupBy.code(), Files: filesAt(data.sales)}
	step := mayfly.Request{Code: useVariables + "; print(len(names))", Notebook: "small"}
	rowCount := fmt.Sprint(`"rows":`, tableRows)

	all := []workload{
		batchWork{request: print1, runs: 20}.workload("`print(1)`"),
		batchWork{request: mayfly.Request{Code: readFile("bench/typical.py")}, runs: 5}.workload("20 lines"),
		batchWork{request: mayfly.Request{Code: computation}, runs: 1}.workload("a computation"),
		batchWork{request: print1, runs: 100, parallel: true}.workload("`print(1)` on all cores"),
		commandWorkload("start-up: `mayfly run`", "1\n", "run", "-c", "print(1)"),
		batchWork{request: sql, runs: 1, uncached: true}.workload("read 100,000 rows and query them"),
		batchWork{request: sql, runs: 1}.workload("query them from the cache"),
		commandWorkload("`mayfly describe` of them", rowCount, "describe", "--json", data.sales),
		batchWork{request: step, runs: 5, firstStep: defineVariables}.workload("a notebook's step"),
		httpWorkload("HTTP, one client", 1, 20),
		httpWorkload("HTTP, 64 clients", httpClients, 4*httpClients),
	}
	if hasRuntime(cpython.Data) {
		pandas := mayfly.Request{Code: pandasJob, Files: filesAt(smallSales), Engine: mayfly.EngineWasm}
		all = append(all, batchWork{request: pandas, runs: 3}.workload("pandas in wasm"))
	}
	if hasDocker() {
		all = append(all, pooledContainerWorkload(), coldContainerWorkload())
	}
	return all
}

// batchWork is a request that a running "mayfly batch" is sent again and again.
type batchWork struct {
	request mayfly.Request
	runs    int
	// parallel sends all of a turn's requests at once, to a worker for each core.
	parallel bool
	// uncached sends each request as a new user, so that its tables are read again.
	uncached bool
	// firstStep is code to run first in the request's notebook.
	firstStep string
}

func (b batchWork) workload(name string) workload {
	// Every answer of both versions must print what the first did.
	var want string
	checkAnswer := func(line string) {
		var result struct{ Status, Stdout string }
		check(json.Unmarshal([]byte(line), &result))
		if result.Status != string(mayfly.StatusSuccess) || result.Stdout == "" {
			panic(line)
		}
		if want == "" {
			want = result.Stdout
		}
		same(result.Stdout, want)
	}

	start := func(v version) session {
		process := b.startProcess(v)
		turn := func() {
			for _, answer := range b.answers(process) {
				checkAnswer(answer)
			}
		}
		return session{turn: turn, stop: process.stop}
	}
	return workload{name: name, weight: 1, runs: b.runs, restarts: 3, start: start}
}

func (b batchWork) startProcess(v version) *lineProcess {
	workers := 1
	if b.parallel {
		workers = runtime.GOMAXPROCS(0)
	}
	env := slices.Concat(v.env, []string{"MAYFLY_GVISOR_POOL=0"})
	process := startLineProcess(env, v.binary, "batch", "--workers", fmt.Sprint(workers))

	if b.firstStep != "" {
		first := mayfly.Request{Code: b.firstStep, Notebook: b.request.Notebook}
		contains(process.ask(encode(first)), successAnswer)
	}
	return process
}

func (b batchWork) nextLine() string {
	request := b.request
	if b.uncached {
		request.User = newUser()
	}
	return encode(request)
}

// answers sends one turn's requests.
func (b batchWork) answers(process *lineProcess) []string {
	if b.parallel {
		return process.askMany(b.nextLine(), b.runs)
	}
	var answers []string
	for range b.runs {
		answers = append(answers, process.ask(b.nextLine()))
	}
	return answers
}

// commandWorkload times a whole process, whose output must contain what is wanted.
func commandWorkload(name, want string, args ...string) workload {
	start := func(v version) session {
		words := append([]string{v.binary}, args...)
		turn := func() { contains(string(must(newCommand(v.env, words...).Output())), want) }
		return session{turn: turn}
	}
	return workload{name: name, weight: 1, runs: 1, start: start}
}

// httpWorkload has so many clients share so many runs of print(1) in each turn.
func httpWorkload(name string, clients, runs int) workload {
	start := func(v version) session {
		s := startServer(v.binary, "serve", v.env...)
		turn := func() { concurrently(clients, runs, func(_, _ int) { s.runSmall() }) }
		return session{turn: turn, stop: s.stop}
	}
	return workload{name: name, weight: 1, runs: runs, restarts: 3, start: start}
}

func pooledContainerWorkload() workload {
	start := func(v version) session {
		s := startServer(v.binary, "serve", slices.Concat(v.env, []string{"DOCKER_HOST=" + dockerHost})...)
		turn := func() { s.run(containerRequest, smallAnswer) }
		settle := func() {
			time.Sleep(100 * time.Millisecond) // The pool has to notice that its container was taken.
			s.awaitPool()
		}
		return session{turn: turn, settle: settle, stop: s.stop}
	}
	return workload{name: "a container from the pool", weight: 4, runs: 1, start: start}
}

func coldContainerWorkload() workload {
	w := commandWorkload("a new container: `mayfly run`", "1\n", "run", "--engine", "gvisor", "-c", "print(1)")
	w.weight = 3
	return w
}
