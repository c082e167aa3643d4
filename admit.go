package mayfly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/capture"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
)

const localUser = "local"

// A run is a request on its way through.
type run struct {
	*Sandbox
	Request
	id         string
	admitted   time.Time
	explaining bool // none of the code is to run

	bounds engines.Limits
	inputs inputs
	stdin  *capture.Input // nil if there is none
	output *output

	step   *step // nil unless it is part of a notebook
	plan   plan
	spent  time.Duration // by the code in wasm, before it escalated
	egress []engines.Egress
	csv    *runTables // nil until the code reads a table
}

// admit checks a request and its user, and opens its files. The run must be released.
func (s *Sandbox) admit(ctx context.Context, request Request, explaining bool) (*run, error) {
	ctx, span := s.signals.stage(ctx, "admit", "")
	defer span.End()
	if !s.running.TryRLock() {
		return nil, ErrClosed
	}
	r := &run{Sandbox: s, Request: request, explaining: explaining, admitted: time.Now(), id: uuid.Must(uuid.NewV7()).String()}
	r.User, r.Engine = cmp.Or(r.User, localUser), cmp.Or(r.Engine, EngineAuto)
	r.plan = plan{engine: EngineWasm, route: Route{Reason: "the code could not be read"}}
	r.output = newOutput(s.sanitizer, s.config.Limits.Output, r.Stream)
	if err := r.open(ctx); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

func (r *run) open(ctx context.Context) error {
	l := r.config.Limits
	if err := r.validate(l); err != nil {
		return err
	} else if err := r.findUploads(ctx); err != nil {
		return err
	} else if err := r.inputs.open(r.Files, l); err != nil {
		return err
	}
	if r.inputs.prepareDigests(r.digests); r.keepsTrail() && r.inputs.bytes > 1<<20 {
		for _, hash := range r.inputs.digests {
			go hash() //nolint:errcheck // the audit asks again
		}
	}
	r.bounds = l.engine()
	r.bounds.Time, r.bounds.Memory = min(cmp.Or(r.Timeout, l.Timeout), l.Timeout), min(cmp.Or(r.Memory, l.Memory), l.Memory)
	if r.Stdin != "" || r.StdinReader != nil {
		r.stdin = capture.NewInput(r.Stdin, r.StdinReader, l.Stdin)
	}
	ban, err := bans.Find(ctx, r.store, r.User)
	if err != nil {
		return fmt.Errorf("looking for a ban: %w", err)
	} else if ban != nil {
		r.plan.deny(Error{Rule: "ban", Message: ban.String()})
	}
	return r.joinNotebook(ctx)
}

func (r *run) validate(l LimitsConfig) error {
	switch {
	case r.closed:
		return ErrClosed
	case int64(len(r.Code)) > l.Code:
		return overLimit("the code", "code", l.Code)
	case int64(len(r.Stdin)) > l.Stdin:
		return overLimit("stdin", "stdin", l.Stdin)
	case !utf8.ValidString(r.Code):
		return invalid("the code is not UTF-8 text")
	case r.Timeout < 0:
		return invalid("the timeout is negative")
	case r.Memory < 0:
		return invalid("the memory limit is negative")
	case r.Engine != EngineAuto && r.Engine != EngineWasm && r.Engine != EngineGVisor:
		return invalid("there is no engine %.40q: use auto, wasm or gvisor", r.Engine)
	}
	if err := names.Check("a user", r.User); err != nil {
		return invalid("%v", err)
	}
	return nil
}

// findUploads turns each ID into the path of its content.
func (r *run) findUploads(ctx context.Context) error {
	if len(r.Files) > r.config.Limits.InputFiles {
		return nil // they are about to be refused
	}
	r.Files = slices.Clone(r.Files)
	for i, file := range r.Files {
		if file.ID == "" {
			continue
		} else if file.Data != nil || file.Path != "" {
			return invalid("the file %s has an ID as well as Data or a Path", quoted(file.Name))
		}
		upload, path, err := uploads.Find(ctx, r.store, r.User, file.ID)
		if errors.Is(err, uploads.ErrNotFound) {
			return fmt.Errorf("%w: %w", ErrInvalidRequest, err)
		} else if err != nil {
			return fmt.Errorf("looking for an upload: %w", err)
		}
		r.Files[i] = File{Name: cmp.Or(file.Name, upload.Name), Path: path}
	}
	return nil
}

func overLimit(what, key string, limit int64) error {
	return invalid("%s is over the limit of %s (limits.%s)", what, settings.Size(limit), key)
}

func (r *run) release() {
	if r.inputs.close(); r.step != nil {
		r.step.End()
	}
	r.running.RUnlock()
	r.output.close()
}
