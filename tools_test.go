package mayfly_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestToolsInWasm(t *testing.T) {
	toolCases(t, startForTools(t, testenv.NoDocker), "calls.py", mayfly.EngineWasm)
}

func TestToolsInAContainer(t *testing.T) {
	toolCases(t, startForTools(t, testenv.Docker(t)), "calls.py", mayfly.EngineGVisor,
		"values pass whole both ways", "the wrong type", "a failure can be caught, and has lost its secrets",
		"calls under gather are pending together", "too many calls", "a large answer as a table")
}

func TestNoCallIsMadeTwiceAcrossAnEscalation(t *testing.T) {
	toolCases(t, startForTools(t, testenv.Docker(t)), "escalation.py", mayfly.EngineAuto)
}

func TestARequestWithNoToolsHasNoDoor(t *testing.T) {
	const forged = "from mayfly import _host\n_host.ask('call', b'%s {}')"
	app := newApplication()
	run(t, shared, mayfly.Request{Code: "echo()", Tools: app.tools()}, mayfly.StatusSuccess)

	contains(t, run(t, shared, mayfly.Request{Code: "echo()"}, mayfly.StatusFailed).Error.Type, "NameError")
	result := run(t, shared, mayfly.Request{Code: fmt.Sprintf(forged, "echo")}, mayfly.StatusFailed)
	contains(t, result.Error.Message, "there is no such request")

	request := mayfly.Request{Code: fmt.Sprintf(forged, "echo"), Tools: app.tools()[:2]}
	contains(t, run(t, shared, request, mayfly.StatusFailed).Error.Message, `this run has no tool "echo"`)
	if calls := app.called(); calls != "echo{}" {
		t.Errorf("the calls are %s", calls)
	}
}

func TestTheHostChecksArgumentsThatGoRoundTheRunner(t *testing.T) {
	app := newApplication()
	for _, line := range []string{
		`add {"a":"x"}`, `add {"a":1,"a":"x"}`, `add {"a":1,"A":"x"}`, `add [1]`, `add {"a":1}{}`, `add {"a":1e9999}`,
	} {
		code := fmt.Sprintf("from mayfly import _host\n_host.ask('call', b'%s').decode()", line)
		result := run(t, shared, mayfly.Request{Code: code, Tools: app.tools()}, mayfly.StatusSuccess)
		contains(t, result.Value.Text, `?"add() `)
	}
	if calls := app.called(); calls != "" {
		t.Errorf("the application got %s", calls)
	}
}

func TestBadToolsAreRefused(t *testing.T) {
	good := newApplication().tools()[1]
	changed := func(change func(*mayfly.Tool)) []mayfly.Tool {
		tool := good
		change(&tool)
		return []mayfly.Tool{tool}
	}
	for want, tools := range map[string][]mayfly.Tool{
		`two tools are named "add"`: {good, good},
		"letters, digits":           changed(func(tool *mayfly.Tool) { tool.Name = "get-orders" }),
		"keywords":                  changed(func(tool *mayfly.Tool) { tool.Name = "import" }),
		"nothing here can answer":   changed(func(tool *mayfly.Tool) { tool.Func = nil }),
		"the schema of an object":   changed(func(tool *mayfly.Tool) { tool.Parameters = []byte(`{"type": "array"}`) }),
		`"returns": it is not JSON`: changed(func(tool *mayfly.Tool) { tool.Returns = []byte(`{`) }),
	} {
		_, err := shared.Run(t.Context(), mayfly.Request{Code: "1", Tools: tools})
		if !errors.Is(err, mayfly.ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// sleeper returns a tool that takes as long as it is asked to, and ignores its context.
func sleeper() []mayfly.Tool {
	type nap struct {
		MS int `json:"ms"`
	}
	return []mayfly.Tool{mayfly.NewTool("nap", "", func(_ context.Context, in nap) (bool, error) {
		time.Sleep(time.Duration(in.MS) * time.Millisecond)
		return true, nil
	})}
}

func TestTheClockStopsWhileAToolWorks(t *testing.T) {
	request := mayfly.Request{Code: "nap(1200)", Timeout: time.Second, Tools: sleeper()}
	run(t, shared, request, mayfly.StatusSuccess)

	request.Code = "nap(0)\nwhile True: pass"
	request.Timeout = 100 * time.Millisecond
	run(t, shared, request, mayfly.StatusTimeout)
}

func TestWaitingIsBounded(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.Tools.Timeout = 400 * time.Millisecond
		c.Tools.Waiting = 790 * time.Millisecond
	})
	const code = `import mayfly
for _ in range(3):
    try: nap(3_600_000)
    except mayfly.ToolError as error: print(error)`
	result := run(t, sandbox, mayfly.Request{Code: code, Tools: sleeper()}, mayfly.StatusSuccess)
	contains(t, result.Stdout,
		"nap did not answer within 400ms (tools.timeout). It may still have had its effect\n",
		"nap was not called: the run has waited for its limit of 790ms in all (tools.waiting)\n")
}

func TestACancelledRunCancelsItsCallsAndRecordsThem(t *testing.T) {
	sandbox := startIn(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	tool := mayfly.NewTool("hang", "", func(ctx context.Context, _ struct{}) (any, error) {
		cancel()
		<-ctx.Done()
		ended <- ctx.Err()
		return nil, ctx.Err()
	})
	_, err := sandbox.Run(ctx, mayfly.Request{Code: "hang()", Tools: []mayfly.Tool{tool}})
	if !errors.Is(err, context.Canceled) || !errors.Is(<-ended, context.Canceled) {
		t.Errorf("the run ended with %v", err)
	}
	if calls := recordedCalls(t, sandbox); len(calls) != 1 || calls[0].Status != "cancelled" {
		t.Errorf("the record has %+v", calls)
	}
}

func recordedCalls(t *testing.T, sandbox *mayfly.Sandbox) (calls []store.ToolCall) {
	for record, err := range sandbox.State().Records(t.Context(), store.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		calls = append(calls, record.Calls...)
	}
	return calls
}

func TestEveryCallIsInTheAuditTrail(t *testing.T) {
	sandbox := startIn(t, t.TempDir())
	const code = "add(20, 22)\ntry: add('x')\nexcept TypeError: fail()"
	run(t, sandbox, mayfly.Request{Code: code, Tools: newApplication().tools()}, mayfly.StatusFailed)

	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	want := []store.ToolCall{
		{Name: "add", Status: "success", ArgumentBytes: 15, ArgumentsSHA256: hash(`{"a":20,"b":22}`), ResultBytes: 2},
		{Name: "add", Status: "refused", ArgumentBytes: 9, ArgumentsSHA256: hash(`{"a":"x"}`)},
		{Name: "fail", Status: "failed", ArgumentBytes: 2, ArgumentsSHA256: hash(`{}`)},
	}
	got := recordedCalls(t, sandbox)
	for i := range got {
		got[i].WallMS = 0
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the record has %+v", got)
	}
}

func TestToolsInANotebook(t *testing.T) {
	sandbox := startIn(t, t.TempDir())
	app := newApplication()
	next := func(code string, tools []mayfly.Tool, want mayfly.Status) *mayfly.Result {
		t.Helper()
		return run(t, sandbox, mayfly.Request{Code: code, Notebook: "n", Tools: tools}, want)
	}

	const first = "total = add(1)\nplus = add\ntable = {'+': add}\ndef twice(n): return add(n, n)"
	if left := next(first, app.tools(), mayfly.StatusSuccess).Notebook.LeftBehind; len(left) > 0 {
		t.Errorf("these were left behind: %v", left)
	}
	contains(t, next("total, plus(2), table['+'](3), twice(4)", app.tools(), mayfly.StatusSuccess).Value.Text,
		"(1, 2, 3, 8)")

	// A tool is the request's, and nothing that a notebook keeps can call it in a step that lacks it.
	for _, code := range []string{"add(5)", "plus(5)", "twice(5)"} {
		contains(t, next(code, nil, mayfly.StatusFailed).Error.Type, "NameError")
	}

	// Carrying a definition runs it again.
	next("class Limits:\n    most = add(6)\ndef capped(n=add(7)): return n", app.tools(), mayfly.StatusSuccess)
	contains(t, next("capped()", app.tools(), mayfly.StatusSuccess).Value.Text, "7")
	contains(t, next("Limits.most", app.tools(), mayfly.StatusFailed).Error.Message, "would call a tool again")

	const want = `add{"a":1} add{"a":2} add{"a":3} add{"a":4,"b":4} add{"a":6} add{"a":7}`
	if calls := app.called(); calls != want {
		t.Errorf("the calls are %s", calls)
	}
}

func TestDispatchGetsTheCallsOfToolsWithNoFunction(t *testing.T) {
	var printed strings.Builder
	var runID string
	request := mayfly.Request{
		Code: "import asyncio\nprint('first')\n" +
			"await asyncio.gather(far(1), far(2), far(3), meet(4, 1), return_exceptions=True)",
		Tools: append(newApplication().tools(),
			mayfly.Tool{Name: "far", Async: true, Parameters: []byte(`{"properties": {"n": {}}}`)}),
		Stream: func(event mayfly.Event) {
			time.Sleep(20 * time.Millisecond)
			printed.WriteString(event.Text)
		},
	}
	request.Dispatch = func(_ context.Context, id string, calls []mayfly.ToolCall) ([]mayfly.ToolResult, error) {
		runID = id
		if len(calls) != 3 || printed.String() != "first\n" {
			return nil, fmt.Errorf("it got %s after %q", calls, &printed)
		}
		return []mayfly.ToolResult{{ID: calls[1].ID, Error: "no"}, {ID: calls[0].ID, Result: calls[0].Arguments}}, nil
	}
	result := run(t, shared, request, mayfly.StatusSuccess)
	const want = `[{'n': 1}, ToolError('no'), ToolError('the application gave no answer to this call'), 4]`
	if result.Value.Text != want || runID != result.ID {
		t.Errorf("run %s gave %s", runID, result.Value.Text)
	}
}

// A watchedSlot says whether its run holds a worker.
type watchedSlot struct{ held atomic.Bool }

func (s *watchedSlot) Acquire(context.Context, string) error {
	s.held.Store(true)
	return nil
}

func (s *watchedSlot) Release() { s.held.Store(false) }

func TestARunThatWaitsHoldsNoWorkerUnlessItHoldsMuchMemory(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Tools.WaitingMemory = 40 << 20 })
	for code, want := range map[string]string{
		"":                           "[False, False]",
		"data = bytearray(41 << 20)": "[True, True]",
		"with open('big', 'wb') as file:\n    for _ in range(41): file.write(bytes(1 << 20))": "[True, True]",
		// The memory that one wait has taken is given back for the next.
		"data = bytearray(25 << 20)": "[False, False]",
	} {
		slot := new(watchedSlot)
		tool := mayfly.Tool{Name: "has_worker", Func: func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return json.Marshal(slot.held.Load())
		}}
		request := mayfly.Request{Code: code + "\n[has_worker(), has_worker()]", Tools: []mayfly.Tool{tool}, Slot: slot}
		if got := run(t, sandbox, request, mayfly.StatusSuccess).Value.Text; got != want || !slot.held.Load() {
			t.Errorf("after %q: %s", code, got)
		}
	}
}
