package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
)

// openTables returns the host of one attempt's tables, which must be closed. It takes the attempt's job.
func (p *Pipeline) openTables(ctx context.Context, r *run, job engines.Job) tablehost.Host {
	if p.JailedTables != nil {
		return p.JailedTables(job)
	}
	return tablehost.NewSession(tablehost.Args{
		Inputs:      job.Inputs,
		Cache:       p.tableCache(r),
		MemoryLimit: job.Limits.Memory,
		Memory:      job.Memory,
		OnPanic:     func(cause error, stack []byte) { p.logPanic(ctx, r, cause, stack) },
	})
}

// tableCache has what the run's user has had read before from the same content.
func (p *Pipeline) tableCache(r *run) tablehost.Cache {
	return func(
		ctx context.Context, reading tablehost.Reading, wanted table.Wanted, budget *table.Budget,
		read tablehost.ReadFunc,
	) (*table.Table, error) {
		hash, err := r.inputs.hash(reading.Input)
		if err != nil {
			return nil, err
		}
		key := table.Key{User: r.request.User, Content: hash, Options: string(reading.Way[:])}
		return p.Tables.Get(ctx, key, wanted, budget, func(lacking table.Wanted) (*table.Table, bool, error) {
			fresh, err := read(lacking)
			return fresh, r.unchanged(reading.Input), err
		})
	}
}

// identify is the job's Identify.
func (r *run) identify(name string) (id string, unchanged bool, err error) {
	hash, err := r.inputs.hash(name)
	return hash + r.request.User, r.unchanged(name), err
}

// unchanged is false of an input that may no longer be what was hashed.
func (r *run) unchanged(name string) bool {
	input, _ := tablehost.FindInput(r.inputs.list, name)
	file, isFile := input.Content.(*os.File)
	if !isFile {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.ModTime().Before(r.admitted)
}

// SurveyTable reads the request's one file within the limits of a run, and runs no code. The options are JSON. A file
// that cannot be read is an [ErrInvalidRequest]. The input that it returns has been closed.
//
// With a notebook, it reads what the next step would find under the file's name. The file then needs only a name.
func (p *Pipeline) SurveyTable(
	ctx context.Context, request Request, options []byte,
) (_ engines.Input, _ *tablehost.Survey, err error) {
	defer func() { err = p.Sanitizer.Error(err) }()
	file := request.Files[0]
	onlyNamed := request.Notebook != "" && file.Data == nil && file.Path == "" && file.ID == ""
	if onlyNamed {
		request.Files = nil
	}
	r, err := p.admit(ctx, request, toReadTable)
	if err != nil {
		return engines.Input{}, nil, err
	}
	defer p.release(r)
	if r.ban != nil {
		return engines.Input{}, nil, Invalid("%s", r.ban)
	}
	if !onlyNamed {
		file = r.request.Files[0] // an upload now has its name
	}
	input, err := findTable(r.inputs, file)
	if err != nil {
		return engines.Input{}, nil, err
	}
	survey, err := p.survey(ctx, r, input, options)
	return input, survey, err
}

func (p *Pipeline) survey(ctx context.Context, r *run, input engines.Input, options []byte) (*tablehost.Survey, error) {
	if err := r.request.Slot.Acquire(ctx, p.Targets[0].Engine); err != nil {
		return nil, err
	}
	job := r.jobWithoutCode()
	job.Inputs = []engines.Input{input}
	tables := p.openTables(ctx, r, job)
	defer tables.Close()
	limited, stop := r.clock.WithLimit(ctx)
	defer stop()
	survey, err := tables.Survey(limited, input.Name, options)

	name := quoted(input.Name)
	_, fileIsToBlame := errors.AsType[table.Error](err)
	switch {
	case fileIsToBlame:
		err = Invalid("%s: %v", name, err)
	case errors.Is(err, table.ErrMemory):
		source := limitSource("limits.memory", r.limits.Memory == r.request.MaxMemory)
		err = Invalid("%s: %v of %s (%s)", name, err, settings.Size(r.limits.Memory), source)
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		source := limitSource("limits.timeout", r.limits.Time == r.request.MaxTimeout)
		err = Invalid("%s could not be read within %v (%s)", name, r.limits.Time, source)
	case errors.Is(err, guest.ErrLost):
		err = fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return survey, err
}

// limitSource names what an operator would have to change to raise a limit.
func limitSource(setting string, isTheKeys bool) string {
	if isTheKeys {
		return "this key's limit"
	}
	return setting
}

func findTable(in *inputs, file File) (engines.Input, error) {
	name, err := inputName(file)
	if err != nil {
		return engines.Input{}, err
	}
	input, found := tablehost.FindInput(in.list, name)
	if !found {
		return engines.Input{}, Invalid("the notebook has no file %s", quoted(name))
	}
	return input, nil
}
