package cluster_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// The workers run real Python, in wasm, so that the test needs no Docker.
func TestNoCallIsMadeTwiceWhenAWorkerIsLost(t *testing.T) {
	t.Parallel()
	config := configFor(testenv.StartNATS(t, 1).URL())
	config.Runtime.Dir = testenv.Runtime()
	engine, err := wasm.New(t.Context(), wasm.Options{Dir: config.Runtime.Dir})
	noError(t, err)
	t.Cleanup(func() { _ = engine.Close() })

	options, err := join(t, config, cluster.Options{}).SandboxOptions()
	noError(t, err)
	sandbox, err := mayfly.NewWithOptions(t.Context(), config, options)
	noError(t, err)
	defer sandbox.Close()

	var current *cluster.Cluster
	replaceWorker := func() {
		lost := current
		current = join(t, config, cluster.Options{})
		serve(t, current, engine, nil)
		if lost != nil {
			noError(t, lost.Close())
		}
	}
	replaceWorker()

	var calls atomic.Int64
	type payment struct {
		Hang bool `json:"hang"`
	}
	pay := mayfly.NewTool("pay", "", func(ctx context.Context, in payment) (int64, error) {
		number := calls.Add(1)
		if in.Hang {
			replaceWorker()
			<-ctx.Done()
		}
		return number, ctx.Err()
	})

	// The first worker is lost while the code waits for stdin, between its two calls.
	request := mayfly.Request{
		Code:        "[pay(False), input(), pay(False)]",
		Engine:      mayfly.EngineGVisor,
		Tools:       []mayfly.Tool{pay},
		StdinReader: &readerAfter{first: replaceWorker, text: strings.NewReader("x\n")},
	}
	result, err := sandbox.Run(t.Context(), request)
	noError(t, err)
	if result.Error != nil || result.Value.Text != "[1, 'x', 2]" {
		t.Errorf("got %+v, %+v", result.Value, result.Error)
	}

	request.Code = "pay(True)"
	request.StdinReader = nil
	result, err = sandbox.Run(t.Context(), request)
	noError(t, err)
	if result.Error == nil || !strings.Contains(result.Error.Message, "may or may not") || calls.Load() != 3 {
		t.Errorf("after %d calls: %+v", calls.Load(), result.Error)
	}
}

// A readerAfter does something before it is first read.
type readerAfter struct {
	first func()
	text  *strings.Reader
}

func (r *readerAfter) Read(p []byte) (int, error) {
	if r.first != nil {
		r.first()
		r.first = nil
	}
	return r.text.Read(p)
}
