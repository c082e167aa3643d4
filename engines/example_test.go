package engines_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A preludeEngine is an engine of one's own. It wraps another, which keeps the promises of
// isolation for it, and runs a line of Python before each job's code.
type preludeEngine struct {
	inner   engines.Engine
	prelude string // one line
}

func (e preludeEngine) Info() engines.Info {
	info := e.inner.Info()
	info.Name += " with a prelude"
	return info
}

func (e preludeEngine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	job.Code = e.prelude + "\n" + job.Code
	outcome, err := e.inner.Run(ctx, job)

	// The caller knows nothing of the extra line.
	if outcome.Exception != nil && outcome.Exception.Line > 0 {
		outcome.Exception.Line--
	}
	return outcome, err
}

func (e preludeEngine) Close() error { return e.inner.Close() }

// An engine is three methods. Package enginetest checks that one keeps the promises.
func ExampleEngine() {
	ctx := context.Background()
	inner, err := wasm.New(ctx, wasm.Options{Dir: runtimeDir()})
	if err != nil {
		log.Fatal(err)
	}
	var engine engines.Engine = preludeEngine{inner: inner, prelude: "from math import *"}
	defer engine.Close()

	outcome, err := engine.Run(ctx, engines.Job{
		Code:   "print(sqrt(49))\nsqrt(-1)",
		Stdout: os.Stdout,
		Limits: engines.Limits{Time: time.Minute, Memory: 128 << 20, Value: 1000},
	})
	if err != nil {
		fmt.Println("the host failed:", err)
		return
	}

	// What goes wrong in the code is an outcome, and not an error.
	fmt.Println(engine.Info().Name)
	fmt.Println(outcome.Status, outcome.Exception.Type, "on line", outcome.Exception.Line)
	// Output:
	// 7.0
	// wasm with a prelude
	// failed ValueError on line 2
}

// An engine that runs code itself starts the job's time as the code starts, and tells the
// end of that time from a caller who has given up.
func ExampleJob_WithTimeLimit() {
	job := engines.Job{Limits: engines.Limits{Time: time.Millisecond}}

	ctx, cancel := job.WithTimeLimit(context.Background())
	defer cancel()
	<-ctx.Done() // here the code would run

	fmt.Println(context.Cause(ctx))
	// Output: context deadline exceeded
}

// runtimeDir stands for the folder that mayfly.Setup has filled.
func runtimeDir() string { return testenv.Runtime() }
