package mayfly

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/outline"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A step is a run's part in a notebook.
type step struct {
	*notebook.Step
	given       int // the first so many inputs are the request's own
	definitions []string
	sources     []string // of those
}

// joinNotebook waits for the notebook's earlier steps, and adds its files to the inputs.
func (r *run) joinNotebook(ctx context.Context) (err error) {
	if r.Notebook == "" || r.plan.refusal != nil {
		return nil
	} else if err := names.Check("a notebook", r.Notebook); err != nil {
		return invalid("%v", err)
	}
	s := &step{given: len(r.inputs.list)}
	if r.explaining {
		s.Step, err = r.shelf.Peek(ctx, r.User, r.Notebook)
	} else {
		s.Step, err = r.shelf.Begin(ctx, r.User, r.Notebook, nil)
	}
	if err != nil {
		return notebookError(err)
	}
	r.step = s
	for _, name := range slices.Sorted(maps.Keys(s.State.Files)) {
		file := s.State.Files[name]
		if slices.ContainsFunc(r.inputs.list[:s.given], func(in engines.Input) bool { return notebook.Clash(in.Name, name) }) {
			delete(s.State.Files, name) // what is given again is as it is given
			continue
		}
		path, err := s.Path(ctx, file)
		if err == nil {
			err = r.inputs.carry(File{Name: name, Path: path}, file.Hash, r.config.Limits)
		}
		if errors.Is(err, store.ErrAway) {
			return err
		} else if err != nil {
			return fmt.Errorf("the notebook's file %s: %v", quoted(name), err) //nolint:errorlint // the request is not to blame
		}
	}
	s.definitions, s.sources = s.Candidates(r.Code)
	return nil
}

// facts takes the outlines of the sources, and after them those of the candidate definitions.
func (r *run) facts(ctx context.Context, sources []outline.Source, programs [][]byte) (policy.Facts, error) {
	s := r.step
	if s == nil {
		return outline.Read(ctx, sources)
	}
	candidates, files := map[string][]byte{}, make([]string, len(r.inputs.list))
	for i, name := range s.definitions {
		candidates[name] = programs[i]
	}
	for i, input := range r.inputs.list {
		files[i] = input.Name
	}
	s.Prepare(files, func(module string) bool { return offers(r.container.expected, module) }, r.bounds.Memory)
	return s.Resolve(ctx, r.Code, sources, candidates)
}

func (s *step) candidates() []string {
	if s == nil {
		return nil
	}
	return s.sources
}

var undefinedName = regexp.MustCompile(`^name '([^']+)' is not defined`)

// commit keeps what the step did, if it came to its end, and says so in the result.
func (r *run) commit(ctx context.Context, res *Result) error {
	s := r.step
	if s == nil {
		return nil
	} else if s.Fault != nil && ctx.Err() == nil {
		return fmt.Errorf("the notebook's data could not be read, and it is as it was: %w", s.Fault)
	}
	res.Notebook = &NotebookStep{Name: r.Notebook, Revived: []string{}, LeftBehind: []LeftBehind{}}
	if r.plan.refusal == nil {
		res.Notebook.Revived = s.Revived()
	}
	if e := res.Error; e != nil && e.Type == "NameError" {
		if name := undefinedName.FindStringSubmatch(e.Message); name != nil && s.WhyMissing(name[1]) != "" {
			why := r.sanitizer.Text(fmt.Sprintf("%s is from an earlier step, and was left behind: %s", name[1], s.WhyMissing(name[1])))
			e.Message, e.Traceback = name[0]+": "+why, e.Traceback+why+"\n"
		}
	}
	if !s.Saved() || res.Status != StatusSuccess && res.Status != StatusFailed || ctx.Err() != nil {
		return nil
	}
	ctx, span := r.signals.stage(context.WithoutCancel(ctx), "commit", "")
	defer span.End()
	var files []notebook.Content
	for _, input := range r.inputs.list[:s.given] {
		hash, err := r.inputs.digests[input.Name]()
		if err != nil {
			return err
		}
		files = append(files, notebook.Content{Name: input.Name, File: notebook.File{Hash: hash, Size: input.Size}, Data: input.Content})
	}
	for _, f := range res.Files {
		file := notebook.File{Hash: digest.Text(string(f.Data)), Size: f.Size, Written: true}
		files = append(files, notebook.Content{Name: f.Name, File: file, Data: bytes.NewReader(f.Data)})
	}
	losses, err := s.Commit(ctx, r.id, string(res.Status), files)
	if errors.Is(err, store.ErrMidway) {
		return fmt.Errorf("the step may or may not have been kept, so inspect the notebook: %w", err)
	} else if err != nil {
		return fmt.Errorf("the step could not be kept, and the notebook is as it was: %w", err)
	}
	res.Notebook.Step = s.Number()
	for _, loss := range losses {
		res.Notebook.LeftBehind = append(res.Notebook.LeftBehind, LeftBehind{r.sanitizer.Text(loss.Name), r.sanitizer.Text(loss.Reason)})
	}
	res.Usage = r.usage(res.Usage.PeakMemoryBytes)
	return nil
}

func notebookError(err error) error {
	if errors.Is(err, notebook.ErrNotFound) || errors.Is(err, notebook.ErrRefused) {
		return fmt.Errorf("%w: %w", ErrInvalidRequest, err)
	}
	return err
}

func (s *step) options(options map[string]string) {
	if s != nil {
		options["notebook"], options["definitions"] = "", strings.Join(s.sources, "\x00")
	}
}
