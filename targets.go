package mayfly

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/gvisor"
	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// listTargets returns the places where code can run, cheapest first. No other code knows how many there are.
func listTargets(
	config Config, options Options, runtimes *wasmRuntimes, docker targets.Source, packages wheels.Set,
) targets.List {
	base := packages.AddTo(runtimes.base)
	baseInfo := base.Info()

	list := targets.List{
		readyTarget("the base runtime", base),
		runtimeTarget(cpython.Data, runtimes, options.Logger, baseInfo, packages),
		runtimeTarget(cpython.Science, runtimes, options.Logger, baseInfo, packages),
	}
	for _, engine := range options.Engines {
		list = append(list, readyTarget(engine.Info().Name, engine))
	}
	return append(list, containerTarget(config, options, docker, baseInfo, packages))
}

// readyTarget is the target of an engine that is running already.
func readyTarget(name string, engine engines.Engine) targets.Target {
	info := engine.Info()
	info.Modules = targets.Union(info.Modules) // the router needs them sorted
	return targets.Target{
		Target: policy.Target{Name: name, Engine: info.Name, Info: info, Availability: policy.Available},
		Source: targets.Ready(engine),
	}
}

// nativeModules are the part of the standard library that only a container has.
var nativeModules = strings.Fields(`
	_ctypes _multiprocessing _posixsubprocess _ssl ctypes fcntl grp mmap pty pwd resource ssl termios tty`)

// containerTarget is the gvisor engine, here or on a cluster's workers. It is connected when code first needs it.
func containerTarget(
	config Config, options Options, docker targets.Source, base engines.Info, packages wheels.Set,
) targets.Target {
	expected := engines.Info{
		Name:      EngineGVisor,
		Modules:   targets.Union(base.Modules, nativeModules, recipe.Image.Modules()),
		Threads:   true,
		Processes: true,
	}
	target := targets.Target{
		Target: policy.Target{Name: EngineGVisor, Engine: EngineGVisor, Info: expected, Extensible: true},
	}
	switch {
	case config.Router.Forbid == EngineGVisor:
		forbidden := fmt.Errorf("gvisor %w: router.forbid rules it out", engines.ErrUnavailable)
		target.Source = targets.Absent(forbidden, options.Workers)
	case options.Workers != nil:
		target.Source = targets.NewClusterConnector(options.Workers, packages.AddTo(options.Workers))
	default:
		target.Source = docker
	}
	return target
}

// newDockerSource returns the source of this machine's containers. It connects at once if the first request needs one.
func newDockerSource(config Config, options Options, packages wheels.Set) targets.Source {
	firstJob := firstContainerJob(config, options)
	connector := targets.NewConnector(func(ctx context.Context) (engines.Engine, error) {
		engine, err := startContainerEngine(ctx, config, options.Logger, firstJob)
		if err != nil {
			return nil, err
		}
		return packages.AddTo(engine), nil
	})
	if firstJob != nil {
		connector.Begin()
	}
	return connector
}

// firstContainerJob returns what choosing a container for the first request takes, or nil unless that is pinned to
// this machine's containers.
func firstContainerJob(config Config, options Options) *engines.Job {
	request := options.FirstRequest
	if request == nil || options.Workers != nil || config.Router.Forbid == EngineGVisor {
		return nil
	}
	if request.Engine != EngineGVisor && config.Router.Forbid != EngineWasm {
		return nil
	}

	job := &engines.Job{Code: request.Code, Limits: config.largestJob()}
	if request.Memory > 0 {
		job.Limits.Memory = min(job.Limits.Memory, request.Memory)
	}
	if request.Notebook != "" {
		job.Options = map[string]string{"notebook": ""}
	}
	return job
}

// NewContainerEngine starts the gvisor engine that the settings describe, by itself: it
// screens, sanitizes and records nothing. It is what "mayfly worker" offers.
func NewContainerEngine(ctx context.Context, config Config) (engines.Engine, error) {
	return startContainerEngine(ctx, config, slog.Default(), nil)
}

func startContainerEngine(
	ctx context.Context, config Config, logger *slog.Logger, firstJob *engines.Job,
) (engines.Engine, error) {
	engine, err := gvisor.New(ctx, gvisor.Options{
		Host:         config.GVisor.Host,
		Image:        config.GVisor.Image,
		Dir:          config.Runtime.Dir,
		CPUs:         config.GVisor.CPUs,
		Threads:      config.GVisor.Threads,
		StartTimeout: config.GVisor.StartTimeout,
		StreamInputs: config.GVisor.StreamInputs,
		Pool:         config.GVisor.Pool,
		Restore:      config.GVisor.Restore,
		PoolLimits:   config.largestJob(),
		FirstJob:     firstJob,
		Logger:       logger,
	})
	if err != nil {
		return nil, err
	}
	return engine, nil
}
