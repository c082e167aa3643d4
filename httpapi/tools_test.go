package httpapi

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func withTools(code string) string {
	const parameters = `{"type": "object", "properties": {"n": {"type": "integer"}}}`
	const tools = `[{"name": "get", "parameters": ` + parameters + `},
		{"name": "later", "async": true, "parameters": ` + parameters + `}]`
	return fmt.Sprintf(`{"code": %s, "tools": %s}`, toJSON(code), tools)
}

// wait starts a run that must wait, and returns the lines that resume it and end it.
func (s *server) wait(code string, headers ...string) (resume, end string) {
	s.t.Helper()
	id := idOf(s.expect(200, `"status":"waiting"`, "POST /v1/run", withTools(code), headers...))
	return "POST /v1/runs/" + id + "/resume", "DELETE /v1/runs/" + id
}

func result(call int, value string) string {
	return fmt.Sprintf(`{"results": [{"id": "call_%d", "result": %s}]}`, call, value)
}

func TestRunsWithTools(t *testing.T) {
	config := testConfig(t)
	config.Serve.DrainTimeout = 0 // many of these leave runs waiting
	s := start(t, config)
	for name, test := range map[string]func(*server){
		"waiting and resuming":   checkResuming,
		"a resume that is wrong": checkWrongResumes,
		"a stream":               checkStreamGoesOn,
		"ending":                 checkEnding,
		"no worker is held":      checkNoWorkerIsHeld,
		"the limit of a key":     checkWaitingRunsAreBounded,
		"a drain":                checkDrainWaitsForRuns,
		"stubs":                  checkStubs,
	} {
		t.Run(name, func(t *testing.T) { test(s.another(t)) })
	}
	t.Run("keys", func(t *testing.T) { checkOnlyItsKeyHasARun(s.another(t), nil) })
}

func checkResuming(s *server) {
	s.expect(200, `"status":"success"`, "POST /v1/run", withTools("1"))
	s.expect(400, "letters, digits", "POST /v1/run", `{"code": "1", "tools": [{"name": "a b"}]}`)
	s.expect(200, `"calls":[{"id":"call_1","name":"get","arguments":{"n":7}}]`, "POST /v1/run", withTools("get(7)"))

	resume, _ := s.wait("import asyncio\n[get(1), *await asyncio.gather(later(2), later(3), return_exceptions=True)]")
	const gathered = `"calls":[{"id":"call_2","name":"later","arguments":{"n":2}},{"id":"call_3",`
	first := s.expect(200, gathered, resume, result(1, "{\n\"a\": null}"))
	s.expect(200, first, resume, result(1, "{\n\"a\": null}"))
	s.expect(400, "answered already", resume, result(1, "2"))

	const both = `{"results": [{"id": "call_3", "error": "no"}, {"id": "call_2", "result": null}]}`
	last := s.expect(200, `[{'a': None}, None, ToolError('no')]`, resume, both)
	s.expect(200, last, resume, both)
	s.expect(400, "not waiting", resume, result(1, "{\n\"a\": null}"))
}

func checkWrongResumes(s *server) {
	resume, _ := s.wait("import asyncio\nawait asyncio.gather(later(1), later(2))")
	const one = `{"id": "call_1", "result": 1}`
	for body, want := range map[string]string{
		`{}`:                                     "each of call_1, call_2",
		result(1, "1"):                           "each of call_1, call_2",
		result(9, "1"):                           "each of call_1, call_2",
		`{"results": [` + one + `,` + one + `]}`: "each of call_1, call_2",
		result(1, "NaN"):                         "not JSON",
		`{"results": [{"id": "call_1"}]}`:        `needs \"result\" or \"error\"`,
		result(1, `1, "error": "x"`):             "has both",
		`{"results": [{"id": 1}]}`:               "/results/0/id",
		`{"result": []}`:                         "/result",
		`{"results": [{}` + strings.Repeat(",{}", 256) + `]}`: "more than 256 results",
	} {
		s.expect(400, want, resume, body)
	}
	s.expect(200, `"text":"[1, 2]"`, resume, `{"results": [`+one+`, {"id": "call_2", "result": 2}]}`)
	s.expect(404, "no such run", "POST /v1/runs/none/resume", result(1, "1"))
}

// nextEvent returns the name and the data of a stream's next event.
func nextEvent(stream *bufio.Reader) (name, data string) {
	name = strings.TrimSpace(strings.TrimPrefix(must(stream.ReadString('\n')), "event: "))
	data = strings.TrimPrefix(must(stream.ReadString('\n')), "data: ")
	must(stream.ReadString('\n'))
	return name, data
}

func untilWaiting(stream *bufio.Reader) (resume, before string) {
	for {
		name, data := nextEvent(stream)
		if name == "waiting" {
			return "POST /v1/runs/" + idOf(data) + "/resume", before
		}
		before += data
	}
}

func checkStreamGoesOn(s *server) {
	stream := bufio.NewReader(s.hold(withTools("print('before')\nprint(get(1))\nget(2)")))
	resume, before := untilWaiting(stream)
	s.expect(204, "", resume, withFields(result(1, `"between"`), `"wait": false`))
	_, between := untilWaiting(stream)
	s.expect(200, `"text":"42"`, resume, result(2, "42"))
	name, data := nextEvent(stream)
	if !strings.Contains(before, "before") || !strings.Contains(between, "between") || name != "result" {
		s.t.Errorf("the events were %q, %q, and then %s %s", before, between, name, data)
	}

	left := s.hold(withFields(withTools("get(1)"), `"user": "left"`))
	untilWaiting(bufio.NewReader(left))
	check(left.Close())
	s.until("hanging up ends it", func() bool { return s.recorded(store.Filter{User: "left", Status: "cancelled"}) })
}

func checkEnding(s *server) {
	resume, end := s.wait("get(1)")
	s.expect(204, "", end, "")
	if !s.recorded(store.Filter{ID: strings.TrimPrefix(end, "DELETE /v1/runs/"), Status: "cancelled"}) {
		s.t.Error("the run is not recorded as cancelled")
	}
	s.expect(404, "no such run", resume, result(1, "1"))
	s.expect(404, "no such run", end, "")
}

func checkNoWorkerIsHeld(s *server) {
	s = s.with(s.t, func(c *mayfly.Config) { c.Serve.Workers = 1 })
	var resumes []string
	for range 5 {
		resume, _ := s.wait("get(1) * 2")
		resumes = append(resumes, resume)
	}
	s.untilRunning("the worker is free", 0)
	for i, resume := range resumes {
		s.expect(200, fmt.Sprintf(`"text":"%d"`, 2*i), resume, result(1, fmt.Sprint(i)))
	}

	// A run that has made calls must not get a status on which clients send the code again.
	s = s.with(s.t, func(c *mayfly.Config) {
		c.Serve.Workers = 1
		c.Serve.Queue = 0
	})
	resume, _ := s.wait("get(1)")
	defer s.hold(asleep).Close()
	s.expect(500, "the number of calls that it made to tools is 1", resume, result(1, "1"))
}

func checkWaitingRunsAreBounded(s *server) {
	s = s.with(s.t, func(c *mayfly.Config) { c.Tools.WaitingRuns = 2 })
	s.wait("get(1)")
	_, end := s.wait("get(1)")
	s.expect(429, "tools.waiting_runs", "POST /v1/run", withTools("get(1)"))
	s.expect(200, "success", "POST /v1/run", small)
	s.expect(200, "waiting", "POST /v1/run", withFields(withTools("get(1)"), `"user": "other"`))
	s.expect(204, "", end, "")
	s.wait("get(1)")
}

func checkDrainWaitsForRuns(s *server) {
	s = s.with(s.t, func(c *mayfly.Config) { c.Serve.DrainTimeout = patience })
	resume, _ := s.wait("get(1)")
	stopped := make(chan error)
	go func() { stopped <- s.stop() }()
	s.until("it drains", func() bool {
		response := s.open("GET /readyz", nil)
		defer response.Body.Close()
		return response.StatusCode == 503
	})
	s.expect(200, `"text":"5"`, resume, result(1, "5"))
	check(<-stopped)
}

func checkStubs(s *server) {
	s.expect(200, `async def f() -> Any:`, "POST /v1/stubs", `{"tools": [{"name": "f", "async": true}]}`)
	s.expect(400, "must be a JSON object", "POST /v1/stubs", "null")
	s.expect(400, "keywords", "POST /v1/stubs", `{"tools": [{"name": "def"}]}`)
}

// checkOnlyItsKeyHasARun resumes through another server, if there is one.
func checkOnlyItsKeyHasARun(s, through *server) {
	if through == nil {
		through = s
	}
	mine := s.newKey(mayfly.Key{User: "app", Concurrency: 1})
	sibling := s.newKey(mayfly.Key{User: "app"})
	resume, end := s.wait("len(get(1)), len(get(2))", mine)
	through.expect(404, "no such run", resume, result(1, "[]"), sibling)
	through.expect(404, "no such run", end, "", sibling)
	s.expect(429, "at once", "POST /v1/run", small, mine)

	rows := result(1, "["+strings.Repeat(`{"id": 1, "name": "x"},`, 99_999)+"{}]")
	through.expect(200, "call_2", resume, rows, mine)
	through.expect(400, "each of call_2", resume, result(3, "[]"), mine)
	through.expect(200, "(100000, 0)", resume, result(2, "[]"), mine)
	s.expect(200, "(100000, 0)", resume, result(2, "[]"), mine)

	resume, end = s.wait("get(1)", mine)
	through.expect(204, "", end, "", mine)
	through.expect(404, "no such run", resume, result(1, "1"), mine)
}

func TestARunIsResumedThroughAnyServerOfACluster(t *testing.T) {
	nats := testenv.StartNATS(t, 1)
	checkOnlyItsKeyHasARun(join(t, nats), join(t, nats))
}

// join starts one of a cluster's servers, which has its own connection and its own sandbox.
func join(t *testing.T, nats *testenv.NATS) *server {
	config := testConfig(t)
	config.Cluster.NATSURL = nats.URL()
	joined := must(cluster.Join(config, cluster.Options{}))
	t.Cleanup(func() { _ = joined.Close() })
	options := must(joined.SandboxOptions())
	options.Store = must(joined.Store())
	sandbox := must(mayfly.NewWithOptions(t.Context(), config, options))
	t.Cleanup(func() { _ = sandbox.Close() })
	return (&server{config: config, sandbox: sandbox, store: options.Store}).another(t)
}

func TestAClientThatComesTooLateLearnsWhatCameOfIt(t *testing.T) {
	config := testConfig(t)
	config.Tools.Timeout = 200 * time.Millisecond
	s := start(t, config)
	resume, _ := s.wait("get(1)")
	s.until("the run gives up", func() bool { return s.recorded(store.Filter{Status: "failed"}) })
	s.expect(200, "get did not answer within 200ms", resume, result(1, "1"))
}
