package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A step is a run's part in a notebook.
type step struct {
	*notebook.Step
	definitions []string // of earlier steps, which the code might refer to
	sources     []string // of those
}

// joinNotebook waits for the notebook's earlier steps. It returns the request's files together with the notebook's.
func (p *Pipeline) joinNotebook(ctx context.Context, request Request, purpose purpose) (*step, *inputs, error) {
	if err := names.Check("a notebook", request.Notebook); err != nil {
		return nil, nil, Invalid("%v", err)
	}
	// The files are checked first, so that a bad request neither waits nor makes a notebook.
	in, err := openInputs(request.Files, p.Limits, p.digests)
	if err != nil {
		return nil, nil, err
	}

	// Any number of runs may be waiting, so one that waits holds neither a worker nor open files.
	waited := false
	turn, err := p.takeTurn(ctx, request, purpose, func() {
		waited = true
		in.close()
		request.Slot.Release()
	})
	if err != nil {
		in.close()
		return nil, nil, NotebookError(err)
	}
	if waited {
		in, err = p.reopenInputs(ctx, request)
		if err != nil {
			turn.End()
			return nil, nil, err
		}
	}

	err = shareFiles(ctx, request, turn)
	if err == nil {
		err = withdrawEdited(request.Files, turn, in)
	}
	if err == nil {
		err = p.addNotebookFiles(ctx, turn, in)
	}
	if err != nil {
		in.close()
		turn.End()
		return nil, nil, err
	}
	definitions, sources := turn.Candidates(request.Code)
	return &step{Step: turn, definitions: definitions, sources: sources}, in, nil
}

func (p *Pipeline) takeTurn(
	ctx context.Context, request Request, purpose purpose, beforeWaiting func(),
) (*notebook.Step, error) {
	if purpose != toRun {
		return p.Notebooks.Peek(ctx, request.User, request.Notebook)
	}
	if request.Workspace.SharedFiles != "" {
		if err := p.Notebooks.Touch(ctx, request.User, request.Workspace.SharedFiles); err != nil {
			return nil, err
		}
	}
	return p.Notebooks.Begin(ctx, request.User, request.Notebook, beforeWaiting)
}

func (p *Pipeline) reopenInputs(ctx context.Context, request Request) (*inputs, error) {
	if err := request.Slot.Acquire(ctx, p.Targets[0].Engine); err != nil {
		return nil, err
	}
	return openInputs(request.Files, p.Limits, p.digests)
}

// withdrawEdited takes out of the inputs each file with KeepEdits that the notebook was given before, with the same
// content, and has edited since.
func withdrawEdited(files []File, turn *notebook.Step, in *inputs) error {
	// Going backwards keeps each file's index that of its input.
	for i, file := range slices.Backward(files) {
		name := in.list[i].Name
		original, edited := turn.State.Edited[name]
		if !file.KeepEdits || !edited {
			continue
		}
		hash, err := in.hash(name)
		if err != nil {
			return err
		}
		if hash == original {
			in.withdraw(i)
		}
	}
	return nil
}

// addNotebookFiles leaves out a file that the request gives anew.
func (p *Pipeline) addNotebookFiles(ctx context.Context, turn *notebook.Step, in *inputs) error {
	for _, name := range slices.Sorted(maps.Keys(turn.State.Files)) {
		clashes := func(input engines.Input) bool { return notebook.Clash(input.Name, name) }
		if slices.ContainsFunc(in.own(), clashes) {
			delete(turn.State.Files, name)
			continue
		}

		file := turn.State.Files[name]
		path, err := turn.Path(ctx, file)
		if err == nil {
			err = in.addFromNotebook(File{Name: name, Path: path}, file.Hash, p.Limits)
		}
		if errors.Is(err, store.ErrAway) {
			return err
		}
		if err != nil {
			//nolint:errorlint // it is not wrapped, because the request is not to blame
			return fmt.Errorf("the notebook's file %s: %v", quoted(name), err)
		}
	}
	return nil
}

// inNotebook makes a handler of a step's method. A run that has no notebook has no such question.
func inNotebook[R any](
	method func(*step, context.Context, R) ([]byte, error),
) func(*conversation, context.Context, R) ([]byte, error) {
	return func(c *conversation, ctx context.Context, request R) ([]byte, error) {
		if c.run.step == nil {
			return nil, guest.ErrUnknown
		}
		return method(c.run.step, ctx, request)
	}
}

func (s *step) restore(context.Context, []byte) ([]byte, error) { return s.Restore() }

// A partRequest asks for a piece of a variable's stored data.
type partRequest struct {
	hash   string
	offset int64
}

func decodePartRequest(request []byte) (partRequest, error) {
	var r partRequest
	_, err := fmt.Sscan(string(request), &r.hash, &r.offset)
	return r, err
}

func (s *step) readPart(ctx context.Context, r partRequest) ([]byte, error) {
	return s.ReadPart(ctx, r.hash, r.offset)
}

func (s *step) appendPart(_ context.Context, data []byte) ([]byte, error) {
	return nil, s.AppendPart(data)
}

func (s *step) finishPart(context.Context, []byte) ([]byte, error) {
	return []byte(s.FinishPart()), nil
}

func (s *step) save(_ context.Context, report notebook.Report) ([]byte, error) {
	s.Save(report)
	return nil, nil
}
