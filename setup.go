package mayfly

import (
	"context"
	"errors"

	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// SetupOptions adjust [Setup].
type SetupOptions struct {
	// From is a release archive, or the binary in one, to take the runtime from
	// instead of building it.
	From string
	// Data asks for the data runtime as well, with which numpy, pandas, matplotlib and the
	// libraries for reports run in wasm. Building it takes several times as long.
	Data bool
	// Science asks for the science runtime as well as the data runtime, with which scipy,
	// scikit-learn and statsmodels run in wasm too. Building it takes twice as long again.
	Science bool
	// Image asks for the image that the gvisor engine runs. It needs Docker.
	Image bool
	// All asks for every runtime, and for the image if Docker can be reached.
	All bool
	// Progress, if set, is told of each step as it starts.
	Progress func(step string)
}

// Setup makes the machine ready for [New], and returns at once if it is. It builds
// CPython from pinned sources, which takes minutes, the network, and apt-get or
// Docker, but not root. It may be interrupted, and run by several processes at once.
func Setup(ctx context.Context, config Config, options SetupOptions) error {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	if !options.Image && !options.All {
		return setUpRuntimes(ctx, config, options)
	}

	// Docker is tried first, so that its absence is not news after a long build.
	daemon, err := docker.Connect(ctx, config.GVisor.Host)
	if err != nil && options.Image {
		return err
	}
	if err != nil {
		options.Progress("Leaving out the container image: " + err.Error())
		return setUpRuntimes(ctx, config, options)
	}
	defer daemon.Close()
	if err := setUpRuntimes(ctx, config, options); err != nil {
		return err
	}
	return daemon.BuildImage(ctx, docker.Build{Name: config.GVisor.Image, Progress: options.Progress})
}

// runtimes returns those that the options ask for, each after the one that it stands on.
func (o SetupOptions) runtimes() []*cpython.Kind {
	switch {
	case o.Science || o.All:
		return cpython.Science.WithParents()
	case o.Data:
		return cpython.Data.WithParents()
	default:
		return cpython.Base.WithParents()
	}
}

func setUpRuntimes(ctx context.Context, config Config, options SetupOptions) error {
	dir, err := cpython.Dir(config.Runtime.Dir)
	if err != nil {
		return err
	}
	schedule := cpython.NewSchedule(dir, options.runtimes(), options.Progress)
	for _, kind := range options.runtimes() {
		if err := obtain(ctx, kind, dir, options, schedule.Report); err != nil {
			return err
		}
		schedule.Report(cpython.LoadStep)
		if err := fillCache(ctx, config.Runtime.options(kind.Name(), nil)); err != nil {
			return err
		}
	}
	return nil
}

// fillCache compiles a runtime and takes its snapshots, so that no run has to wait for that.
func fillCache(ctx context.Context, options wasm.Options) error {
	engine, err := wasm.New(ctx, options)
	if err != nil {
		return err
	}
	for _, set := range librarySets {
		if _, err := engine.Preload(ctx, set.name); err != nil {
			return errors.Join(err, engine.Close())
		}
	}
	return engine.Close()
}

// obtain builds one runtime, or takes it from an archive.
func obtain(ctx context.Context, kind *cpython.Kind, dir string, options SetupOptions, progress func(string)) error {
	if options.From == "" {
		return kind.Build(ctx, dir, progress)
	}
	err := kind.Install(dir, options.From)
	// An archive of one runtime does not hold those that it stands on, which may be here already.
	wanted := options.runtimes()
	mayBeAbsent := kind != wanted[len(wanted)-1]
	if err != nil && mayBeAbsent && kind.Check(dir) == nil {
		return nil
	}
	return err
}
