package mayfly

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/internal/cpython"
)

// ErrNotSetUp is the error of [New] on a machine where [Setup] has yet to run.
var ErrNotSetUp = cpython.ErrNotSetUp

// SetupOptions adjust [Setup].
type SetupOptions struct {
	// From is a release archive, or the binary in one, to take the runtime from
	// instead of building it.
	From string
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
	switch {
	case err != nil:
		return err
	case options.From != "":
		err = cpython.Install(dir, options.From)
	default:
		err = cpython.Build(ctx, dir, progress)
	}
	if err != nil {
		return err
	}
	progress("Compiling the runtime for this processor")
	engine, err := startWasm(ctx, config)
	if err != nil {
		return err
	}
	return engine.Close()
}
