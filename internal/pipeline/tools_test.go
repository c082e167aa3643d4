package pipeline_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/tools"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

func newToolFixture(t *testing.T) *fixture {
	f := newFixture(t)
	f.args.Limits.Tools = pipeline.ToolLimits{
		Calls:         10,
		CallsAtOnce:   10,
		ArgumentBytes: 1000,
		ResultBytes:   1000,
		Timeout:       time.Minute,
		Waiting:       time.Hour,
	}
	return f
}

func onAWorker(function pipeline.ToolFunc) pipeline.Request {
	tool := pipeline.Tool{Definition: tools.Definition{Name: "pay"}, Func: function}
	return pipeline.Request{Engine: "gvisor", Tools: []pipeline.Tool{tool}}
}

func lostAfter(took time.Duration) error {
	return fmt.Errorf("gvisor %w: %w", engines.ErrUnavailable, &engines.LostError{Cause: io.EOF, After: took})
}

func TestALostWorkersCallsAreNotMadeAgain(t *testing.T) {
	for losses, want := range map[int]engines.Status{2: engines.Success, 3: pipeline.Unavailable} {
		f := newToolFixture(t)
		f.container.Script = func(g *scripted.Guest) (engines.Outcome, error) {
			began := time.Now()
			answer, _ := g.Ask("call", "pay {}")
			g.Print(answer)
			if len(f.container.Ran()) <= losses {
				return engines.Outcome{}, lostAfter(time.Since(began))
			}
			return success, nil
		}

		// The tool takes longer than the run's limit, and that time is not the lost worker's.
		var calls atomic.Int64
		request := onAWorker(func(context.Context, json.RawMessage) (json.RawMessage, error) {
			time.Sleep(600 * time.Millisecond)
			return json.Marshal(calls.Add(1))
		})
		request.Timeout = 500 * time.Millisecond
		result := f.run(request, want)
		if result.Stdout != "=1" || calls.Load() != 1 || len(f.onlyRecord().Calls) != 1 {
			t.Errorf("after %d calls it printed %q", calls.Load(), result.Stdout)
		}
		if result.Error != nil {
			expectText(t, result.Error.Message, "the number of calls that it made to tools is 1")
		}
	}
}

func TestARunFailsIfItsWorkerIsLostDuringACall(t *testing.T) {
	f := newToolFixture(t)
	link, cut := context.WithCancel(t.Context())
	f.container.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		_, _ = g.Job.Ask(link, "call", []byte("pay {}"))
		return engines.Outcome{}, lostAfter(0)
	}
	result := f.run(onAWorker(func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
		cut()
		<-ctx.Done()
		return nil, ctx.Err()
	}), engines.Failed)
	expectText(t, result.Error.Message, "lost its worker during a call of pay, which may or may not")
	f.expectRuns(0, 0, 1)
}

func TestASandboxMayLastForAsLongAsItsRunMayWait(t *testing.T) {
	f := newToolFixture(t)
	nothing := func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }
	f.run(onAWorker(nothing), engines.Success)
	f.run(pipeline.Request{Engine: "gvisor"}, engines.Success)
	jobs := f.container.Ran()
	if jobs[0].Limits.Paused != time.Hour || jobs[1].Limits.Paused != 0 {
		t.Errorf("the limits are %+v and %+v", jobs[0].Limits, jobs[1].Limits)
	}
}
