package mayfly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// ErrClosed is the error of a run that [Sandbox.Close] ended, or that came after it.
var ErrClosed = engines.ErrClosed

// A Sandbox runs requests, each in an interpreter of its own. It is safe for
// concurrent use, and meant to be kept: starting one costs as much as 300 runs.
type Sandbox struct {
	config    Config
	logger    *slog.Logger
	screen    *policy.Screen // nil if it is off
	router    policy.Router
	sanitizer *policy.Sanitizer

	wasm      engines.Engine
	offer     engines.Info // wasm's
	numeric   *dataEngine
	container *containerEngine

	store      store.Store
	state      *State
	clustered  bool
	shelf      *notebook.Store
	digests    *digest.Cache
	tableCache *table.Cache
	signals    *signals
	running    sync.RWMutex // each run holds it for reading
	closed     bool
}

// New starts a sandbox. It returns [ErrNotSetUp] if there is no runtime yet. It does
// not look for Docker until some code needs it, and works without.
func New(ctx context.Context, config Config) (*Sandbox, error) {
	return NewWithOptions(ctx, config, Options{})
}

// Config returns the settings.
func (s *Sandbox) Config() Config { return s.config }

// State returns what the sandbox's store holds: the audit trail, bans, keys and uploads.
func (s *Sandbox) State() *State { return s.state }

// Logger returns the logger.
func (s *Sandbox) Logger() *slog.Logger { return s.logger }

// NewWithOptions is [New] with parts that the program supplies.
func NewWithOptions(ctx context.Context, config Config, cluster Options) (*Sandbox, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	if config.Cluster.NATSURL != "" && cluster.Store == nil {
		return nil, errors.New("cluster.nats_url is set, but only the command can join a cluster: empty it, or use a server's HTTP API")
	}
	secrets, err := config.Policy.secrets()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{
		logger: cmp.Or(cluster.Logger, slog.Default()), config: config, router: config.Router.router(), sanitizer: policy.NewSanitizer(secrets),
		digests: digest.NewCache(), tableCache: table.NewCache(config.Tables.Cache), signals: newSignals(),
	}
	if p := config.Policy; p.Screen {
		s.screen = &policy.Screen{AllowOnly: slices.Clone(p.AllowOnly), Deny: slices.Clone(p.Deny)}
	}
	packages, err := wheels.Load(config.Runtime.Wheels)
	if err != nil {
		return nil, err
	}
	if s.wasm, err = startWasm(ctx, config); err != nil {
		return nil, err
	}
	if s.store, s.clustered = cluster.Store, cluster.Store != nil; !s.clustered {
		if s.store, err = sqlite.Open(ctx, config.Store.Dir, config.Audit.Retention); err != nil {
			return nil, errors.Join(err, s.wasm.Close())
		}
	}
	s.state = NewState(s.store, config)
	s.shelf = notebook.NewStore(s.store, config.notebookLimits())
	s.wasm = packages.AddTo(s.wasm)
	s.offer = s.wasm.Info()
	s.numeric = newDataEngine(config, s.offer, packages)
	s.container = newContainerEngine(config, s.offer, packages, cluster.Workers)
	return s, nil
}

func startWasm(ctx context.Context, config Config) (engines.Engine, error) {
	engine, err := wasm.New(ctx, wasm.Options{Dir: config.Runtime.Dir})
	if errors.Is(err, ErrNotSetUp) {
		return nil, fmt.Errorf(`%w: run "mayfly setup", or call mayfly.Setup`, err)
	} else if err != nil {
		return nil, err
	}
	return engine, nil
}

// Run runs the code. What it did, including being denied or killed, is in the result.
// The error is for a bad request ([ErrInvalidRequest]), a cancelled context or a
// fault of the host. Passing the context's deadline is a timeout like any other.
func (s *Sandbox) Run(ctx context.Context, request Request) (result *Result, err error) {
	ctx, span := s.signals.begin(ctx)
	defer func() { err = s.sanitized(err); s.signals.end(span, result, err) }()

	r, err := s.admit(ctx, request, false)
	if err != nil {
		return nil, err
	}
	defer r.release()

	// The code is screened and routed in wasm, and unless it is sent on, runs there.
	outcome, err := r.startInWasm(ctx)
	if err == nil && r.plan.engine == EngineWasm && r.plan.data {
		outcome, err = r.runWithData(ctx)
	}
	if err == nil && r.plan.engine == EngineGVisor {
		outcome, err = r.runInContainer(ctx)
	}
	if result = r.result(ctx, outcome); err == nil {
		err = r.commit(ctx, result)
	}
	if err = errors.Join(err, r.audit(ctx, result, err)); errors.Is(err, store.ErrAway) && !errors.Is(err, store.ErrMidway) {
		return nil, fmt.Errorf("%w: %w", store.ErrMidway, err) // the code has run
	} else if err != nil {
		return nil, err
	}
	return result, nil
}

// Engines says what each available engine offers. It looks for Docker, and so starts
// the pool of containers.
func (s *Sandbox) Engines(ctx context.Context) []engines.Info {
	offers := []engines.Info{s.numeric.widen(s.wasm.Info())}
	if engine, _, err := s.container.get(ctx); err == nil {
		offers = append(offers, engine.Info())
	}
	return offers
}

// Close ends the runs in progress, and returns once its containers are gone.
func (s *Sandbox) Close() error {
	err := errors.Join(s.wasm.Close(), s.numeric.close(), s.container.close())
	s.running.Lock()
	defer s.running.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	if s.clustered {
		return err
	}
	return errors.Join(err, s.store.Close())
}
