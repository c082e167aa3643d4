//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

var toolTasks = []task{
	{name: "calls of tools", kind: toolRuns, weight: 1300, do: answerCalls},
	{name: "a run that is ended while it waits", kind: toolRuns, weight: 130, do: endWaitingRun},
}

// gathering makes one call, then three at once of which one fails, and then one that the host refuses.
const gathering = `import asyncio
first = await echo("TOKEN", 1)
rest = await asyncio.gather(echo(first, 2), echo(first, 3), echo(first, 4), return_exceptions=True)
try:
    await echo(first, "5")
except TypeError:
    print(first, *rest, end="")`

// everyCall has the numbers of the calls that the client gets, in order.
const everyCall = "1234"

var echoTool = mayfly.Tool{
	Name:       "echo",
	Async:      true,
	Parameters: []byte(`{"properties": {"text": {"type": "string"}, "n": {"type": "integer"}}}`),
}

// A toolRun is a client's end of a run that has tools.
type toolRun struct {
	mayfly.Result
	Calls []mayfly.ToolCall `json:"calls"`

	token     string
	user      string
	hasWaited bool
}

func (l *load) startToolRun(ctx context.Context) (*toolRun, error) {
	r := &toolRun{token: newToken(), user: someUser()}
	code := strings.ReplaceAll(gathering, "TOKEN", r.token)
	body, err := json.Marshal(mayfly.Request{Code: code, User: r.user, Tools: []mayfly.Tool{echoTool}})
	if err != nil {
		return nil, err
	}
	return r, r.exchange(ctx, l, "POST /v1/run", body)
}

func (r *toolRun) exchange(ctx context.Context, l *load, route string, body []byte) error {
	reply, err := l.send(ctx, r.user, route, body, anyReply)
	if err != nil {
		return asLostServer(err)
	}
	r.Calls = nil
	if err := json.Unmarshal(reply, r); err != nil {
		return err
	}
	r.hasWaited = r.hasWaited || r.Status == "waiting"
	return checkTokens(r.token, r.Result, reply)
}

// asLostServer is for a run whose server was replaced between two requests. Only a fault excuses that.
func asLostServer(err error) error {
	if strings.Contains(err.Error(), "no such run") {
		return fmt.Errorf("%w: %w", errNoReply, err)
	}
	return err
}

// end is sent even by a client that has hung up, and after the result, so that the server keeps nothing of the run.
func (r *toolRun) end(ctx context.Context, l *load) error {
	if !r.hasWaited {
		return nil
	}
	if _, err := l.send(context.WithoutCancel(ctx), r.user, "DELETE /v1/runs/"+r.ID, nil, anyReply); err != nil {
		return asLostServer(err)
	}
	return nil
}

// answerCalls sends some of its resumes twice, and must still see each call once.
func answerCalls(ctx context.Context, l *load) error {
	r, err := l.startToolRun(ctx)
	if err != nil {
		return err
	}
	defer r.end(ctx, l) //nolint:errcheck // the task has its outcome by then

	var seen string
	for r.Status == "waiting" {
		body, numbers, err := resultsFor(r.Calls)
		if err != nil {
			return err
		}
		seen += numbers
		for range 1 + rand.IntN(2) {
			if err := r.exchange(ctx, l, "POST /v1/runs/"+r.ID+"/resume", body); err != nil {
				return err
			}
		}
	}

	// Even a run that was cut short must have made no call twice.
	if err := l.acknowledge(mayfly.Request{User: r.user}, r.Result); err != nil && strings.HasPrefix(everyCall, seen) {
		return err
	}
	want := fmt.Sprintf("%[1]s:1 %[1]s:1:2 no 3 %[1]s:1:4", r.token)
	if seen != everyCall || r.Stdout != want {
		return wrong("after the calls %s it printed %.200q, not %q: %+v", seen, r.Stdout, want, r.Error)
	}
	return nil
}

func resultsFor(calls []mayfly.ToolCall) (body []byte, numbers string, err error) {
	var results []map[string]string
	for _, call := range calls {
		var arguments struct {
			Text string
			N    int
		}
		if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
			return nil, "", err
		}
		numbers += fmt.Sprint(arguments.N)
		result := map[string]string{"id": call.ID, "result": fmt.Sprint(arguments.Text, ":", arguments.N)}
		if arguments.N == 3 {
			result = map[string]string{"id": call.ID, "error": "no 3"}
		}
		results = append(results, result)
	}
	body, err = json.Marshal(map[string]any{"results": results})
	return body, numbers, err
}

func endWaitingRun(ctx context.Context, l *load) error {
	r, err := l.startToolRun(ctx)
	if err != nil {
		return err
	}
	if r.Status == "waiting" {
		return r.end(ctx, l)
	}
	if err := l.acknowledge(mayfly.Request{User: r.user}, r.Result); err != nil {
		return err
	}
	return wrong("it did not wait, but ended as %s", r.Status)
}
