package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// commit keeps what a notebook's step did, if it came to its end. It returns the result with the notebook's part
// filled in, even if there is an error.
func (p *Pipeline) commit(ctx context.Context, r *run, e execution, finished *Result) (*Result, error) {
	if r.step == nil {
		return finished, nil
	}
	callerWaits := ctx.Err() == nil
	if r.step.Fault != nil && callerWaits {
		return finished, fmt.Errorf("the notebook's data could not be read, and it is as it was: %w", r.step.Fault)
	}

	result := new(*finished)
	result.Notebook = &NotebookStep{Name: r.request.Notebook}
	result.Error = p.explainMissingName(r.step, result.Error)
	if e.plan.action != policy.Refuse && result.Status != Unavailable {
		for _, name := range r.step.Revived() {
			result.Notebook.Revived = append(result.Notebook.Revived, p.Sanitizer.Data(name))
		}
	}
	cameToItsEnd := result.Status == engines.Success || result.Status == engines.Failed
	if !cameToItsEnd || e.last.outcome.Lost || !r.step.Saved() || !callerWaits {
		return result, nil
	}

	losses, err := p.keep(ctx, r, result.Status, e.last.outcome.Files)
	if err != nil {
		return result, err
	}
	result.Notebook.Step = r.step.Number()
	result.Notebook.LeftBehind = leftBehind(losses, p.Sanitizer.forCode(r.request.Code))
	result.Usage = measure(r, result.Usage.PeakMemoryBytes)
	return result, nil
}

func leftBehind(losses []notebook.Loss, sanitizer Sanitizer) []LeftBehind {
	var all []LeftBehind
	for _, loss := range losses {
		all = append(all, LeftBehind{
			Name:   sanitizer.Text(sanitizer.Clipped(loss.Name)),
			Reason: sanitizer.Text(sanitizer.Clipped(loss.Reason)),
		})
	}
	return all
}

// Clipped is [Sanitizer.Data] for a name, type or reason that a notebook may have cut short, in the midst of a secret.
func (s Sanitizer) Clipped(text string) string { return s.data(text, notebook.MayBeClipped(text)) }

// keep stores the step's variables, the files that it was given, and those that it wrote. Once begun, it is not
// cancelled.
func (p *Pipeline) keep(
	ctx context.Context, r *run, status engines.Status, written []engines.File,
) ([]notebook.Loss, error) {
	ctx, span := p.signals.stage(context.WithoutCancel(ctx), "commit")
	defer span.End()

	var contents []notebook.Content
	for _, input := range r.inputs.own() {
		hash, err := r.inputs.hash(input.Name)
		if err != nil {
			return nil, err
		}
		file := notebook.File{Hash: hash, Size: input.Size}
		contents = append(contents, notebook.Content{Name: input.Name, File: file, Data: input.Content})
	}
	for _, output := range written {
		file := notebook.File{Hash: digest.Text(string(output.Data)), Size: int64(len(output.Data)), Written: true}
		contents = append(contents, notebook.Content{Name: output.Name, File: file, Data: bytes.NewReader(output.Data)})
	}

	losses, err := r.step.Commit(ctx, r.id, string(status), contents)
	if errors.Is(err, store.ErrMidway) {
		return nil, fmt.Errorf("the step may or may not have been kept, so inspect the notebook: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the step could not be kept, and the notebook is as it was: %w", err)
	}
	return losses, nil
}

var undefinedName = regexp.MustCompile(`^name '([^']+)' is not defined`)

// explainMissingName adds to a NameError why the variable did not carry over, if it is from an earlier step.
func (p *Pipeline) explainMissingName(s *step, failure *Error) *Error {
	if failure == nil || failure.Type != "NameError" {
		return failure
	}
	match := undefinedName.FindStringSubmatch(failure.Message)
	if match == nil {
		return failure
	}
	complaint, name := match[0], match[1]
	reason := p.Sanitizer.Clipped(s.WhyMissing(name))
	if reason == "" {
		return failure
	}

	why := p.Sanitizer.Text(fmt.Sprintf("%s is from an earlier step, and was left behind: %s", name, reason))
	explained := *failure
	explained.Message = complaint + ": " + why
	explained.Traceback += why + "\n"
	return &explained
}
