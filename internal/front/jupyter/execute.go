package jupyter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/relay"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// abortDelay is how long a cell that has failed waits for the cells that were sent along with it, so that they are
// aborted too. A cell can fail sooner than a client sends the next one.
const abortDelay = 50 * time.Millisecond

// An execution is the content of an execute_request.
type execution struct {
	Code         *string                    `json:"code"`
	Silent       bool                       `json:"silent"`
	StoreHistory bool                       `json:"store_history"`
	StopOnError  bool                       `json:"stop_on_error"`
	Expressions  map[string]json.RawMessage `json:"user_expressions"`
}

// counted reports whether the cell takes the next execution count.
func (e execution) counted() bool {
	return e.StoreHistory && !e.Silent && strings.TrimSpace(*e.Code) != ""
}

// execute answers an execute_request. Whatever keeps the cell from running is sent as its error, because that is the
// only place where most clients look.
func (t *task) execute() (object, error) {
	if t.server.hub.isAborted(t) {
		return object{"status": "aborted"}, nil
	}
	e := execution{StoreHistory: true, StopOnError: true}
	count, failed := t.decodeAndRun(&e)
	if failed == nil {
		return object{
			"status":           "ok",
			"execution_count":  count,
			"payload":          []object{},
			"user_expressions": unevaluated(e.Expressions),
		}, nil
	}

	// A client may send a new cell as soon as it sees the error, and that one must run.
	if e.StopOnError && !e.Silent && failed.name != restartedName && t.revoked == nil {
		time.Sleep(abortDelay)
		t.server.hub.abortWaiting(t.kernelID)
	}
	return t.fail(*failed, count), nil
}

// fail publishes a cell's error, and returns its reply.
func (t *task) fail(f failure, count int) object {
	t.announce()
	t.publish("error", f.content())
	content := f.reply()
	content["execution_count"] = count
	return content
}

func (t *task) decodeAndRun(e *execution) (count int, failed *failure) {
	if err := t.decode(e); err != nil {
		return 0, new(t.describeError(err))
	}
	if e.Code == nil {
		return 0, new(t.describeError(web.Refusal(http.StatusBadRequest, `the request has no "code"`)))
	}
	x := t.exchange
	release, err := x.Admit(false)
	if err != nil {
		return 0, new(t.describeError(err))
	}
	defer release()

	// The cell begins before the kernel says that it is busy, so that a client that has heard so can interrupt it.
	cell, err := x.Site.Sandbox.BeginCell(x.Context(), t.kernelID, e.counted())
	if err != nil {
		return 0, new(t.describeError(err))
	}
	defer cell.End()
	return cell.Kernel.Count, t.run(cell, *e)
}

// run runs the cell and publishes its output, all but its error.
func (t *task) run(cell *mayfly.Cell, e execution) *failure {
	ctx := cell.Context()
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), mayfly.ErrRestarted) {
			t.server.hub.abortWaiting(t.kernelID) // the restart may have come through another server
		}
	})
	defer stop()

	t.announce()
	if !e.Silent {
		t.publish("execute_input", object{"code": *e.Code, "execution_count": cell.Kernel.Count})
	}
	result, err := t.runStreaming(cell, *e.Code)

	// A step that was not kept because of an interrupt must not pass for one that was.
	kept := err == nil && result.Notebook != nil && result.Notebook.Step > 0
	if cause := context.Cause(ctx); cause != nil && !kept {
		return new(t.describeEarlyEnd(cause))
	}
	if err != nil {
		return new(t.describeError(err))
	}

	t.metadata = object{"mayfly": summarize(result)}
	t.publishNotes(result)
	if result.Value != nil && !e.Silent {
		t.publishValue(result.Value, cell.Kernel.Count)
	}
	return failureOf(result)
}

func (t *task) runStreaming(cell *mayfly.Cell, code string) (result *mayfly.Result, err error) {
	var panicked error
	events := relay.New(func(event mayfly.Event) {
		panicked = cmp.Or(panicked, web.Recovering(func() error {
			t.publishEvent(event)
			return nil
		}))
	})
	defer func() {
		events.Close()
		err = cmp.Or(err, panicked)
	}()
	return t.exchange.RunWithin(cell.Context(), mayfly.Request{
		Code:     code,
		User:     cell.Kernel.User,
		Notebook: cell.Kernel.Notebook,
		Bundles:  true,
		Stream:   events.Add,
	})
}

const restartedName = "KernelRestarted"

func (t *task) describeEarlyEnd(cause error) failure {
	switch {
	case errors.Is(cause, mayfly.ErrInterrupted):
		return newFailure("KeyboardInterrupt", "the variables and files are as they were before this cell")
	case errors.Is(cause, mayfly.ErrRestarted):
		return newFailure(restartedName, "the kernel was restarted while this cell ran")
	default:
		return t.describeError(cause)
	}
}

// failureOf returns nil if the run succeeded.
func failureOf(result *mayfly.Result) *failure {
	exception := result.Error
	if exception == nil {
		return nil
	}
	f := newFailure(exception.Type, exception.Message)
	if exception.Traceback == "" {
		return &f
	}
	lines := strings.Split(strings.TrimSuffix(exception.Traceback, "\n"), "\n")

	// The message may have advice that the traceback lacks.
	endsAlike := strings.HasSuffix(exception.Message, lines[len(lines)-1])
	if !endsAlike && !strings.Contains(exception.Traceback, exception.Message) {
		lines = append(lines, f.traceback...)
	}
	f.traceback = lines
	return &f
}

// unevaluated answers user_expressions. Each would be a step of its own, and could change the notebook unseen.
func unevaluated(expressions map[string]json.RawMessage) object {
	answers := object{}
	refusal := newFailure("NotImplementedError", "mayfly does not evaluate user_expressions: send a cell").reply()
	for name := range expressions {
		answers[name] = refusal
	}
	return answers
}

// summarize returns what Jupyter's messages have no place for.
func summarize(result *mayfly.Result) object {
	summary := object{"run": result.ID, "status": result.Status, "engine": result.Engine, "truncated": result.Truncated}
	if result.Notebook != nil {
		summary["notebook"] = result.Notebook
	}
	return summary
}
