// Command prebuild builds the runtime, as "mayfly setup" would. It compiles in a small
// part of the time that mayfly takes, so "make build" can have the two under way at once.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func main() {
	if err := build(); err != nil {
		say("%v", err)
		os.Exit(1)
	}
}

func build() error {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer cancel()
	dir, err := cpython.Dir(os.Getenv("MAYFLY_RUNTIME_DIR"))
	if err != nil {
		return err
	}
	step, stop := progress.Start(say)
	defer stop()
	schedule := cpython.NewSchedule(dir, cpython.Base.WithParents(), step)
	return cpython.Base.Build(ctx, dir, schedule.Report)
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "mayfly: "+format+"\n", args...) }
