package mayfly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// ErrClosed is the error of a run that [Sandbox.Close] ended, or that came after it.
var ErrClosed = engines.ErrClosed

// A Sandbox runs requests, each in an interpreter of its own. It is safe for
// concurrent use, and meant to be kept: starting one costs as much as 300 runs.
type Sandbox struct {
	limits    LimitsConfig
	screen    *policy.Screen // nil if it is off
	sanitizer *policy.Sanitizer
	wasm      engines.Engine
	offer     engines.Info
}

// New starts a sandbox. It returns [ErrNotSetUp] if there is no runtime yet.
func New(ctx context.Context, config Config) (*Sandbox, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	secrets, err := config.Policy.secrets()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{limits: config.Limits, sanitizer: policy.NewSanitizer(secrets)}
	if p := config.Policy; p.Screen {
		s.screen = &policy.Screen{AllowOnly: slices.Clone(p.AllowOnly), Deny: slices.Clone(p.Deny)}
	}
	if s.wasm, err = startWasm(ctx, config); err != nil {
		return nil, err
	}
	s.offer = s.wasm.Info()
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
func (s *Sandbox) Run(ctx context.Context, request Request) (*Result, error) {
	r, err := s.admit(request)
	if err != nil {
		return nil, s.sanitized(err)
	}
	defer r.release()

	outcome, err := r.screenAndRun(ctx, true)
	if err != nil {
		return nil, s.sanitized(err)
	}
	return r.result(ctx, outcome), nil
}

// Engines says what each available engine offers.
func (s *Sandbox) Engines() []engines.Info { return []engines.Info{s.wasm.Info()} }

// Close ends the runs in progress, and frees what the sandbox holds.
func (s *Sandbox) Close() error { return s.wasm.Close() }
