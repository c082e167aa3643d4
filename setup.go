package mayfly

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// ErrNotSetUp is the error of [New] on a machine where [Setup] has yet to run.
var ErrNotSetUp = cpython.ErrNotSetUp

// SetupOptions adjust [Setup].
type SetupOptions struct {
	// From is a release archive, or the binary in one, to take the runtime from
	// instead of building it.
	From string
	// Data asks for the data runtime as well, with which numpy and pandas run in wasm.
	// Building it takes several times as long.
	Data bool
	// Progress, if set, is told of each step as it starts.
	Progress func(step string)
}

// Setup makes the machine ready for [New], and returns at once if it is. It builds
// CPython from pinned sources, which takes minutes, the network, and apt-get or
// Docker, but not root. It may be interrupted, and run by several processes at once.
func Setup(ctx context.Context, config Config, options SetupOptions) error {
	progress := options.Progress
	if progress == nil {
		progress = func(string) {}
	}
	dir, err := cpython.Dir(config.Runtime.Dir)
	if err != nil {
		return err
	}
	kinds := []*cpython.Kind{cpython.Small}
	if options.Data {
		kinds = append(kinds, cpython.Data)
	}
	for _, kind := range kinds {
		if options.From == "" {
			err = kind.Build(ctx, dir, progress)
		} else if err = kind.Install(dir, options.From); err != nil && options.Data && kind == cpython.Small && kind.Check(dir) == nil {
			err = nil // a data.zip holds only the one
		}
		if err != nil {
			return err
		}
		progress("Loading the runtime, which is compiled for this processor the first time")
		engine, err := wasm.New(ctx, wasm.Options{Dir: dir, Data: kind == cpython.Data})
		if err != nil {
			return err
		} else if err := engine.Close(); err != nil {
			return err
		}
	}
	return nil
}
