package mayfly

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/state/kernels"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A Sandbox runs requests, each in an interpreter of its own. It is safe for
// concurrent use, and meant to be kept: starting one costs as much as 300 runs.
type Sandbox struct {
	config   Config
	python   string
	wasm     *wasmRuntimes
	pipeline *pipeline.Pipeline
	state    *State
	kernels  *kernels.Store
	peers    Peers
	queue    *Queue      // nil if runs start at once
	ownStore store.Store // nil if the caller supplied the store
	closing  sync.Once
}

// New starts a sandbox. It returns [ErrNotSetUp] if there is no runtime yet. It does
// not look for Docker until some code needs it, and works without.
func New(ctx context.Context, config Config) (*Sandbox, error) {
	return NewWithOptions(ctx, config, Options{})
}

// NewWithOptions is [New] with parts that the program supplies. If it fails, those parts are still the caller's to
// close.
func NewWithOptions(ctx context.Context, config Config, options Options) (*Sandbox, error) {
	if err := errors.Join(config.validate(), options.validate(config)); err != nil {
		return nil, err
	}
	runLogger := config.Log.runLogger(options.Logger)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	args, err := pipelineArgs(config, options)
	if err != nil {
		return nil, err
	}

	docker := newDockerSource(config, options, args.Wheels)
	runtimes, err := startWasm(ctx, config, options)
	if err != nil {
		return nil, errors.Join(err, docker.Close())
	}
	s := &Sandbox{
		config: config,
		wasm:   runtimes,
		python: runtimes.base.Info().Python,
		peers:  options.Peers,
		queue:  options.Queue,
	}
	if options.Store == nil {
		s.ownStore, err = OpenStore(ctx, config)
		if err != nil {
			defer runtimes.close()
			return nil, errors.Join(err, runtimes.base.Close(), docker.Close())
		}
		args.Store = s.ownStore
	}

	args.RunLogger = runLogger
	args.Targets = listTargets(config, options, runtimes, docker, args.Wheels)
	args.JailedTables = runtimes.tables
	args.Notebooks = notebook.NewStore(args.Store, config.notebookLimits())
	s.kernels = kernels.NewStore(args.Store, args.Notebooks, config.Notebooks.Count)
	s.pipeline = pipeline.New(args)
	s.state = NewState(args.Store, config)
	return s, nil
}

// pipelineArgs returns the arguments that need nothing to be started.
func pipelineArgs(config Config, options Options) (pipeline.Args, error) {
	secrets, err := config.Policy.secrets()
	if err != nil {
		return pipeline.Args{}, err
	}
	packages, err := wheels.Load(config.Runtime.Wheels)
	if err != nil {
		return pipeline.Args{}, err
	}
	rules := policy.Rules{Router: config.Router.router()}
	if config.Policy.Screen {
		rules.Screen = &policy.Screen{
			AllowOnly: slices.Clone(config.Policy.AllowOnly),
			Deny:      slices.Clone(config.Policy.Deny),
		}
	}
	storeLasts := options.Store != nil || config.Store.Dir != ""

	return pipeline.Args{
		Rules:     rules,
		Sanitizer: pipeline.Sanitizer{Sanitizer: policy.NewSanitizer(secrets)},
		Wheels:    packages,
		Store:     options.Store,
		Tables:    table.NewCache(config.Tables.Cache),
		Logger:    options.Logger,
		Limits: pipeline.Limits{
			Job:        config.Limits.engine(),
			Code:       config.Limits.Code,
			Stdin:      config.Limits.Stdin,
			Output:     config.Limits.Output,
			InputBytes: config.Limits.InputBytes,
			InputFiles: config.Limits.InputFiles,
			Tools:      config.Tools.limits(),
		},
		Audit: pipeline.AuditSettings{
			Enabled: config.Audit.Enabled && storeLasts,
			Content: config.Audit.Content,
			Remote:  options.Workers != nil,
		},
		Bans: pipeline.BanSettings{Threshold: config.Bans.Threshold, Duration: config.Bans.Duration},
	}, nil
}

// Run runs the code. What it did, including being denied or killed, is in the result.
// The error is for a bad request ([ErrInvalidRequest]), a cancelled context or a
// fault of the host. Passing the context's deadline is a timeout like any other.
//
// With [Options.Queue] it first waits for its turn. If the context ends meanwhile, the error is the context's.
func (s *Sandbox) Run(ctx context.Context, request Request) (*Result, error) {
	result, err := inTurn(ctx, s, request, func(request pipeline.Request) (*pipeline.Result, error) {
		return s.pipeline.Run(ctx, request)
	})
	if err != nil {
		return nil, publicError(err)
	}
	return publicResult(result), nil
}

// Engines says what each available engine offers. It looks for Docker, and so starts
// the pool of containers.
func (s *Sandbox) Engines(ctx context.Context) []engines.Info { return s.pipeline.Targets.Engines(ctx) }

// PythonVersion returns the version of the base runtime's Python, such as "3.13.5". It does not look for Docker.
func (s *Sandbox) PythonVersion() string { return s.python }

// Config returns the settings.
func (s *Sandbox) Config() Config { return s.config }

// State returns what the sandbox's store holds: the audit trail, bans, keys and uploads.
func (s *Sandbox) State() *State { return s.state }

// Logger returns the logger.
func (s *Sandbox) Logger() *slog.Logger { return s.pipeline.Logger }

// RunLogger returns the logger that gets a line for each run, and that a server gives its refusals to. It discards
// them if the sandbox was given no logger, or if log.runs is "never".
func (s *Sandbox) RunLogger() *slog.Logger { return s.pipeline.RunLogger }

// Close ends the runs in progress, and returns once its containers are gone. A second call does nothing.
func (s *Sandbox) Close() error {
	var err error
	s.closing.Do(func() {
		err = s.pipeline.Close()
		s.wasm.close()
		if s.ownStore != nil {
			err = errors.Join(err, s.ownStore.Close())
		}
	})
	return err
}
