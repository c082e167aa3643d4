package mayfly

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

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
	kinds := []*cpython.Kind{cpython.Base}
	if options.Data {
		kinds = append(kinds, cpython.Data)
	}
	for _, kind := range kinds {
		if err := obtain(ctx, kind, dir, options, progress); err != nil {
			return err
		}
		progress("Loading the runtime, which is compiled for this processor the first time")
		engine, err := wasm.New(ctx, wasm.Options{Dir: dir, Data: kind == cpython.Data})
		if err != nil {
			return err
		}
		if err := engine.Close(); err != nil {
			return err
		}
	}
	return nil
}

// obtain builds one runtime, or takes it from an archive.
func obtain(ctx context.Context, kind *cpython.Kind, dir string, options SetupOptions, progress func(string)) error {
	if options.From == "" {
		return kind.Build(ctx, dir, progress)
	}
	err := kind.Install(dir, options.From)
	// An archive of the data runtime does not hold the base runtime, which may be here already.
	mayBeAbsent := options.Data && kind == cpython.Base
	if err != nil && mayBeAbsent && kind.Check(dir) == nil {
		return nil
	}
	return err
}
