package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

var (
	inServer   = version{binary: currentBinary, env: []string{"MAYFLY_WASM_ISOLATION=none"}}
	inChildren = version{binary: currentBinary, env: []string{"MAYFLY_WASM_ISOLATION=process"}}
)

// An httpJob is a request over HTTP, and something that its reply must contain.
type httpJob struct {
	name    string
	request string
	answer  string
}

var (
	printOne   = httpJob{name: "`print(1)`", request: smallRequest, answer: smallAnswer}
	smallFrame = httpJob{
		name:    "pandas",
		request: encode(mayfly.Request{Code: makeFrame + "\n" + groupFrame}),
		answer:  `"text":"125250"`,
	}
)

// pandasGroupBy prints what the query groupBy does.
const pandasGroupBy = "import pandas as pd; sales = pd.read_csv('sales.csv'); " +
	"print(round((sales.units * sales.price).groupby(sales.region).sum().max()))"

// benchIsolation compares a server that runs wasm in jailed children with one that runs it itself.
func benchIsolation() {
	began := time.Now()
	workloads := isolationWorkloads()
	header("Time of one run", "`none`", "`process`", "Ratio", "95% interval", "Pairs")
	modes := comparison{reference: inServer, candidate: inChildren}
	modes.measure(workloads, *isolationTime, func(w workload, measured *pairs) { row(measured.cells(w)...) })
	paragraph("A ratio is the time with `process` over that with `none`, as the median of the pairs. This took %s.",
		time.Since(began).Round(time.Second))
}

func isolationWorkloads() []workload {
	sales := &uploadedTable{content: readFile(writeSales(1_000_000).sales)}
	all := []workload{
		httpWorkload("`print(1)`, one client", 1, 20),
		httpWorkload("`print(1)`, 64 clients", httpClients, 4*httpClients),
		toolCallWorkload(),
		newKeyWorkload(printOne),
		sales.firstTime("1,000,000 rows with `mayfly.sql`, first time", groupBy.code()),
		sales.fromCache("1,000,000 rows with `mayfly.sql`, from the cache", groupBy.code()),
	}
	if !hasRuntime(cpython.Data) {
		return all
	}
	return append(all,
		sales.firstTime("1,000,000 rows with pandas, first time", pandasGroupBy),
		sales.fromCache("1,000,000 rows with pandas, from the cache", pandasGroupBy),
		newKeyWorkload(smallFrame))
}

// toolCallWorkload times a call that is answered over HTTP.
func toolCallWorkload() workload {
	const calls = 100
	code := fmt.Sprintf("sum(get() for _ in range(%d))", calls)
	request := encode(mayfly.Request{Code: code, Tools: []mayfly.Tool{{Name: "get"}}})
	start := func(v version) session {
		s := startServer(v.binary, "serve", v.env...)
		turn := func() {
			reply := s.exchange("POST /v1/run", request)
			resume := "POST /v1/runs/" + idIn(reply) + "/resume"
			for call := 1; call <= calls; call++ {
				reply = s.exchange(resume, fmt.Sprintf(`{"results": [{"id": "call_%d", "result": 2}]}`, call))
			}
			contains(string(reply), fmt.Sprintf(`"text":"%d"`, 2*calls))
		}
		return session{turn: turn, stop: s.stop}
	}
	return workload{name: "a tool's call", weight: 1, runs: calls, restarts: 1, start: start}
}

// newKeyWorkload times the first run of a key, on a server that has run the job for others and is at rest.
func newKeyWorkload(j httpJob) workload {
	start := func(v version) session {
		s := startServer(v.binary, "serve", v.env...)
		turn := func() { s.run(j.request, j.answer) }
		settle := func() {
			s.key = s.newKey()
			s.awaitRest()
		}
		return session{turn: turn, settle: settle, stop: s.stop}
	}
	return workload{name: "a new key's first run: " + j.name, weight: 1, runs: 1, start: start}
}

// An uploadedTable is sales.csv, for programs that all print the same about it.
type uploadedTable struct {
	content string
	printed string
}

// upload gives the table to a new end user. It returns that user's request, and the route that deletes the file.
func (t *uploadedTable) upload(s *server, code string) (request, deletion string) {
	user := newUser()
	id := idIn(s.exchange("POST /v1/files?name=sales.csv&user="+user, t.content))
	request = encode(mayfly.Request{Code: code, User: user, Files: []mayfly.File{{ID: id}}})
	return request, "DELETE /v1/files/" + id + "?user=" + user
}

func (t *uploadedTable) run(s *server, request string) {
	reply := s.exchange("POST /v1/run", request)
	contains(string(reply), successAnswer)
	var result struct{ Stdout string }
	check(json.Unmarshal(reply, &result))
	if t.printed == "" {
		t.printed = result.Stdout
	}
	same(result.Stdout, t.printed)
}

// firstTime has a new end user for each turn, who has no columns in the cache. The upload is not timed.
func (t *uploadedTable) firstTime(name, code string) workload {
	start := func(v version) session {
		s := startServer(v.binary, "serve", v.env...)
		request, deletion := t.upload(s, code)
		settle := func() {
			s.exchange(deletion, "")
			request, deletion = t.upload(s, code)
		}
		return session{turn: func() { t.run(s, request) }, settle: settle, stop: s.stop}
	}
	return workload{name: name, weight: 3, runs: 1, start: start}
}

func (t *uploadedTable) fromCache(name, code string) workload {
	start := func(v version) session {
		s := startServer(v.binary, "serve", v.env...)
		request, _ := t.upload(s, code)
		return session{turn: func() { t.run(s, request) }, stop: s.stop}
	}
	return workload{name: name, weight: 1, runs: 1, start: start}
}

func encode(request mayfly.Request) string {
	return string(must(json.Marshal(request)))
}

// idIn returns the ID of the run or the file that a reply is about.
func idIn(reply []byte) string {
	contains(string(reply), `"id":`)
	var about struct{ ID string }
	check(json.Unmarshal(reply, &about))
	return about.ID
}
