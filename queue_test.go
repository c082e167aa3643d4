package mayfly_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func startQueued(t *testing.T, adjust func(*mayfly.Config)) *mayfly.Sandbox {
	t.Helper()
	config := testConfig()
	config.Serve.Memory = 1 << 40 // so that the machine's does not bound the runs
	adjust(&config)
	return startWith(t, config, mayfly.Options{Queue: mayfly.NewQueue(config)})
}

// heldRuns are runs that each keep their sandbox until they are let go.
type heldRuns struct {
	begun   chan struct{} // has a value for each whose code has started
	letGo   chan struct{}
	running sync.WaitGroup
}

func holdRuns(t *testing.T, sandbox *mayfly.Sandbox, count int) *heldRuns {
	h := &heldRuns{begun: make(chan struct{}, count), letGo: make(chan struct{})}
	for range count {
		h.running.Go(func() {
			result, err := sandbox.Run(t.Context(), mayfly.Request{Code: "open(0).read()", StdinReader: h})
			if err != nil || result.Error != nil {
				t.Errorf("%+v, %v", result, err)
			}
		})
	}
	return h
}

func (h *heldRuns) Read([]byte) (int, error) {
	h.begun <- struct{}{}
	<-h.letGo
	return 0, io.EOF
}

func (h *heldRuns) end() {
	close(h.letGo)
	h.running.Wait()
}

func TestAQueueBoundsTheRunsAtOnce(t *testing.T) {
	ctx := t.Context()
	sandbox := startQueued(t, func(c *mayfly.Config) {
		c.Serve.Workers = 2
		c.Serve.Queue = 38
	})
	held := holdRuns(t, sandbox, 40)
	defer held.end()
	isFull := func() bool {
		wasm, _ := sandbox.Queue().Load()
		return wasm == mayfly.Load{Running: 2, Waiting: 38} && len(held.begun) == 2
	}
	if !testenv.Eventually(isFull) {
		t.Fatalf("%d runs have begun", len(held.begun))
	}

	_, runErr := sandbox.Run(ctx, mayfly.Request{Code: "1"})
	_, explainErr := sandbox.Explain(ctx, mayfly.Request{Code: "1"})
	table := mayfly.File{Name: "a.csv", Data: []byte("a\n1\n")}
	_, describeErr := sandbox.Describe(ctx, mayfly.DescribeRequest{File: table})
	for _, err := range []error{runErr, explainErr, describeErr} {
		if !errors.Is(err, mayfly.ErrBusy) {
			t.Errorf("with the queue full: %v", err)
		}
	}

	// A request with a slot of its own is not queued again.
	run(t, sandbox, mayfly.Request{Code: "1", Slot: new(watchedSlot)}, mayfly.StatusSuccess)
}

func TestWithNoQueueEveryRunStartsAtOnce(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Serve.Workers = 1 })
	held := holdRuns(t, sandbox, 5)
	defer held.end()
	if !testenv.Eventually(func() bool { return len(held.begun) == 5 }) {
		t.Errorf("%d runs have begun", len(held.begun))
	}
}

func TestAToolOrAStreamCanCallRunThroughAQueueOfOneWorker(t *testing.T) {
	sandbox := startQueued(t, func(c *mayfly.Config) {
		c.Serve.Workers = 1
		c.Serve.QueueTimeout = 10 * time.Second
		c.Tools.WaitingMemory = 1 // with which a server's run would wait with its worker
	})
	var nested mayfly.Tool
	nested = mayfly.NewTool("nested", "", func(ctx context.Context, in struct {
		Code string `json:"code"`
	}) (json.RawMessage, error) {
		result, err := sandbox.Run(ctx, mayfly.Request{Code: in.Code, Tools: []mayfly.Tool{nested}})
		if err != nil {
			return nil, err
		}
		if result.Error != nil {
			return nil, errors.New(result.Error.Message)
		}
		return json.RawMessage(result.Value.Text), nil
	})
	request := mayfly.Request{Code: `nested("nested('6') * 7")`, Tools: []mayfly.Tool{nested}}
	if got := run(t, sandbox, request, mayfly.StatusSuccess).Value.Text; got != "42" {
		t.Error(got)
	}

	inner := errors.New("the stream was not called")
	stream := func(mayfly.Event) { _, inner = sandbox.Run(t.Context(), mayfly.Request{Code: "1"}) }
	run(t, sandbox, mayfly.Request{Code: "print(end='a')", Stream: stream}, mayfly.StatusSuccess)
	if wasm, _ := sandbox.Queue().Load(); inner != nil || wasm != (mayfly.Load{}) {
		t.Errorf("%v, and the queue is left with %+v", inner, wasm)
	}
}
