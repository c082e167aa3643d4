package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// A purpose is what a request is admitted for.
type purpose int

const (
	toRun purpose = iota
	toExplain
	toReadTable
)

// A run is a request that has been admitted, with what was opened for it. Later stages set none of its fields.
type run struct {
	id       string
	purpose  purpose
	admitted time.Time
	request  Request        // with its defaults filled in, and a path in place of each upload's ID
	limits   engines.Limits // the settings', lowered as the request asks
	ban      *bans.Ban      // nil unless the user is banned

	sanitizer Sanitizer // for what the code says

	clock  *clock
	inputs *inputs
	stdin  *capture.Input // nil if there is none
	output *output
	step   *step    // nil unless the run is part of a notebook
	tools  *toolbox // nil unless the request has tools
}

// admit checks a request and its user, opens its files, and waits for its notebook. The run must be released.
func (p *Pipeline) admit(ctx context.Context, request Request, purpose purpose) (*run, error) {
	ctx, span := p.signals.stage(ctx, "admit")
	defer span.End()

	// Only Close takes the lock for writing, so a run that would have to wait is too late.
	if !p.running.TryRLock() {
		return nil, engines.ErrClosed
	}
	r, err := p.open(ctx, withDefaults(request), purpose)
	if err != nil {
		p.running.RUnlock()
		return nil, err
	}
	return r, nil
}

// release closes what admit opened, and waits until the request's stream has had everything.
func (p *Pipeline) release(r *run) {
	r.inputs.close()
	if r.step != nil {
		r.step.End()
	}
	p.running.RUnlock()
	if r.request.Reentrant {
		r.request.Slot.Release()
	}
	r.output.close()
}

func withDefaults(request Request) Request {
	request.User = cmp.Or(request.User, LocalUser)
	request.Engine = cmp.Or(request.Engine, autoEngine)
	if request.Slot == nil {
		request.Slot = unlimited{}
	}
	return request
}

func (p *Pipeline) open(ctx context.Context, request Request, purpose purpose) (*run, error) {
	admitted := time.Now()
	if p.closed {
		return nil, engines.ErrClosed
	}
	err := p.validate(request)
	if err != nil {
		return nil, err
	}
	toolbox, err := openTools(request, purpose)
	if err != nil {
		return nil, err
	}
	request.Files, err = p.findUploads(ctx, request)
	if err != nil {
		return nil, err
	}
	ban, err := bans.Find(ctx, p.Store, request.User)
	if err != nil {
		return nil, fmt.Errorf("looking for a ban: %w", err)
	}

	r := &run{
		id:       uuid.Must(uuid.NewV7()).String(),
		purpose:  purpose,
		admitted: admitted,
		request:  request,
		limits:   p.limitsFor(request),
		ban:      ban,
		tools:    toolbox,

		sanitizer: p.Sanitizer.forCode(request.Code),
	}
	if request.Notebook != "" && ban == nil {
		r.step, r.inputs, err = p.joinNotebook(ctx, request, purpose)
	} else {
		r.inputs, err = openInputs(request.Files, p.Limits, p.digests)
	}
	if err != nil {
		return nil, err
	}
	if p.Audit.Enabled && purpose == toRun {
		r.inputs.hashInBackground()
	}
	if request.Stdin != "" || request.StdinReader != nil {
		r.stdin = capture.NewInput(request.Stdin, request.StdinReader, p.Limits.Stdin)
	}
	r.clock = newClock(r.limits.Time)
	r.output = newOutput(r.sanitizer, p.Limits.Output, request.Stream)
	return r, nil
}

func (p *Pipeline) validate(request Request) error {
	switch {
	case int64(len(request.Code)) > p.Limits.Code:
		return overLimit("the code", "limits.code", p.Limits.Code)
	case int64(len(request.Stdin)) > p.Limits.Stdin:
		return overLimit("stdin", "limits.stdin", p.Limits.Stdin)
	case len(request.Files) > p.Limits.InputFiles:
		message := fmt.Sprintf("%d files are over the limit of %d", len(request.Files), p.Limits.InputFiles)
		return &LimitError{Setting: "limits.input_files", Limit: int64(p.Limits.InputFiles), message: message}
	case !utf8.ValidString(request.Code):
		return Invalid("the code is not UTF-8 text")
	case request.Timeout < 0 || request.MaxTimeout < 0:
		return Invalid("the timeout is negative")
	case request.Memory < 0 || request.MaxMemory < 0:
		return Invalid("the memory limit is negative")
	}
	if err := p.validateEngine(request.Engine); err != nil {
		return err
	}
	if err := names.Check("a user", request.User); err != nil {
		return Invalid("%v", err)
	}
	return validateWorkspace(request)
}

func (p *Pipeline) validateEngine(engine string) error {
	if engine == autoEngine {
		return nil
	}
	known := []string{autoEngine}
	for _, target := range p.Targets {
		if target.Engine == engine {
			return nil
		}
		if !slices.Contains(known, target.Engine) {
			known = append(known, target.Engine)
		}
	}
	last := len(known) - 1
	return Invalid("there is no engine %.40q: use %s or %s", engine, strings.Join(known[:last], ", "), known[last])
}

func (p *Pipeline) limitsFor(request Request) engines.Limits {
	limits := p.Limits.Job
	limits.Time = settings.Lowered(limits.Time, request.MaxTimeout, request.Timeout)
	limits.Memory = settings.Lowered(limits.Memory, request.MaxMemory, request.Memory)
	if len(request.Tools) > 0 {
		limits.Paused = p.Limits.Tools.Waiting
	}
	return limits
}

// findUploads returns the request's files with each ID turned into the path of its content.
func (p *Pipeline) findUploads(ctx context.Context, request Request) ([]File, error) {
	files := slices.Clone(request.Files)
	for i, file := range files {
		if file.ID == "" {
			continue
		}
		if file.Data != nil || file.Path != "" {
			return nil, Invalid("the file %s has an ID as well as Data or a Path", quoted(file.Name))
		}
		upload, path, err := uploads.Find(ctx, p.Store, request.User, file.ID)
		if errors.Is(err, uploads.ErrNotFound) {
			return nil, fmt.Errorf("%w: %w", ErrInvalidRequest, err)
		}
		if err != nil {
			return nil, fmt.Errorf("looking for an upload: %w", err)
		}
		files[i] = File{Name: cmp.Or(file.Name, upload.Name), Path: path, KeepEdits: file.KeepEdits}
	}
	return files, nil
}
