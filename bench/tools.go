package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// callsInARun is so many that starting the sandbox, which is taken away, is small beside them.
const callsInARun = 5000

// benchTools measures calls from the code to the application, and what runs cost while they wait for their answers.
func benchTools() {
	config := withoutPool()
	config.Tools.Calls = callsInARun
	sandbox := open(config)
	defer sandbox.Close()

	reportCalls(sandbox)
	reportLargeAnswer(sandbox)
	reportWaitingRuns()
}

func reportCalls(sandbox *mayfly.Sandbox) {
	type sum struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	add := mayfly.NewTool("add", "", func(_ context.Context, in sum) (int, error) { return in.A + in.B, nil })
	awaited := add
	awaited.Async = true
	ours := func(tool mayfly.Tool) func(string) string {
		return func(code string) string {
			return succeed(sandbox, mayfly.Request{Code: code, Tools: []mayfly.Tool{tool}}).Stdout
		}
	}
	monty := startLineProcess(nil, python("bench/peer_tools.py", "Monty", peerPackages())...)
	defer monty.stop()
	eryx := startLineProcess(nil, python("bench/peer_tools.py", "eryx", peerPackages())...)
	defer eryx.stop()
	theirs := func(process *lineProcess) func(string) string {
		return func(code string) (printed string) {
			check(json.Unmarshal([]byte(process.ask(string(must(json.Marshal(code))))), &printed))
			return printed
		}
	}

	contenders := []struct {
		name  string
		await string
		run   func(code string) (printed string)
	}{
		{name: "mayfly, to Go", run: ours(add)},
		{name: "mayfly, awaited", await: "await ", run: ours(awaited)},
		{name: "Monty, to Python", run: theirs(monty)},
		{name: "eryx, to Python, awaited", await: "await ", run: theirs(eryx)},
	}
	var turns []func()
	for _, c := range contenders {
		for _, calls := range []int{1, callsInARun} {
			code := fmt.Sprintf("n = 0\nfor _ in range(%d):\n    n = %sadd(a=n, b=1)\nprint(n)", calls, c.await)
			turns = append(turns, func() { same(strings.TrimSpace(c.run(code)), strconv.Itoa(calls)) })
		}
	}
	samples := inTurns(7, 1, turns...)

	header("A call of `add(a, b)`", "There and back", "To mayfly's")
	perCall := func(i int) time.Duration {
		return (samples[2*i+1].median() - samples[2*i].median()) / (callsInARun - 1)
	}
	for i, c := range contenders {
		row(c.name, micros(perCall(i)), ratio(perCall(i), perCall(0)))
	}
}

func reportLargeAnswer(sandbox *mayfly.Sandbox) {
	type order struct {
		ID       int     `json:"id"`
		Customer string  `json:"customer"`
		Day      string  `json:"day"`
		Total    float64 `json:"total"`
	}
	orders := make([]order, 100_000)
	for i := range orders {
		orders[i] = order{ID: i, Customer: fmt.Sprint("customer ", i%1000), Day: "2026-01-31", Total: float64(i) / 4}
	}
	tool := mayfly.NewTool("orders", "", func(context.Context, struct{}) ([]order, error) { return orders, nil })
	report := func(name, code string) {
		request := mayfly.Request{Code: code, Tools: []mayfly.Tool{tool}}
		row(name, ms(timeEach(3, func() { same(succeed(sandbox, request).Value.Text, "100000") }).median()))
	}

	header("100,000 records of four fields", "The whole run")
	report("As a list", "len(orders())")
	report("As a table for `mayfly.sql`", "import mayfly\nmayfly.sql('SELECT count(id) n FROM t', t=orders())['n'][0]")
	if hasRuntime(cpython.Data) {
		report("As a DataFrame", "import pandas as pd\nlen(pd.DataFrame(orders()))")
	}
}

func reportWaitingRuns() {
	const count = 1000
	s := startServer(currentBinary, "serve")
	defer s.stop()
	s.flood(200) // The memory that running takes is not the waiting runs'.
	before := privateMiB(s.process.Pid())

	ids := make([]string, count)
	concurrently(4, count, func(_, i int) {
		ids[i] = idIn(s.exchange("POST /v1/run", `{"code": "get() + 1", "tools": [{"name": "get"}]}`))
	})
	after := privateMiB(s.process.Pid())
	contains(string(s.exchange("GET /metrics", "")), `mayfly_workers_busy{mayfly_engine="wasm"} 0`)

	resumed := 0
	resume := func() {
		results := fmt.Sprintf(`{"results": [{"id": "call_1", "result": %d}]}`, resumed)
		reply := s.exchange("POST /v1/runs/"+ids[resumed]+"/resume", results)
		resumed++
		contains(string(reply), fmt.Sprintf(`"text":"%d"`, resumed))
	}
	took := timeEach(count, resume)
	paragraph("%d runs waited on one server, with no worker busy. It grew from %.0f to %.0f MiB: %.2f MiB for each. "+
		"From a resume to the result took %s.", count, before, after, (after-before)/count, ms(took.median()))
}

// exchange returns the reply to a request such as "GET /metrics".
func (s *server) exchange(route, body string) []byte {
	method, path, _ := strings.Cut(route, " ")
	response := s.send(must(http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))))
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}
