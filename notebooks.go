package mayfly

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

// A NotebookStep is what a run did to its notebook.
type NotebookStep struct {
	Name string `json:"name"`
	// Step counts from 1. It is 0 if the run was denied or killed, and changed nothing.
	Step int `json:"step"`
	// Revived are the functions and classes of earlier steps that were defined again, and the variables that hold code.
	Revived    []string     `json:"revived"`
	LeftBehind []LeftBehind `json:"left_behind"`
}

// LeftBehind is something that later steps will not find: a variable, a file, an open figure, or a setting of the
// interpreter. A step names 200 at most. One more, named "...", then says how many others there were.
type LeftBehind struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// A Notebook is what is kept between steps. A list of notebooks has no Contents.
type Notebook struct {
	Name    string    `json:"name"`
	User    string    `json:"user"`
	Bytes   int64     `json:"bytes"`
	Expires time.Time `json:"expires,omitzero"`
	// Steps are the latest ones, oldest first.
	Steps    []PastStep     `json:"steps"`
	Contents []NotebookItem `json:"contents,omitempty"`
}

// A PastStep is a run that changed a notebook.
type PastStep struct {
	Step   int       `json:"step"`
	Run    string    `json:"run"` // its id in the audit trail
	Time   time.Time `json:"time"`
	Status Status    `json:"status"`
}

// A NotebookItem is a variable or a file. The code chose its texts.
type NotebookItem struct {
	Name string `json:"name"`
	// Kind is "data", "import", "definition", "left" (behind), "input" or "output".
	Kind string `json:"kind"`
	// Detail is the data's type, the import's dotted name, the definition's source, or
	// why it was left behind.
	Detail string `json:"detail,omitempty"`
	Bytes  int64  `json:"bytes,omitempty"` // of a file
	// Code is the source of the closures that the variable holds, and the imports of its libraries' classes.
	Code string `json:"code,omitempty"`
}

// Notebooks lists a user's notebooks. Here and in the other methods for notebooks, an empty user is "local".
func (s *Sandbox) Notebooks(ctx context.Context, user string) ([]Notebook, error) {
	heads, err := s.pipeline.Notebooks.List(ctx, cmp.Or(user, LocalUser))
	all := []Notebook{}
	for _, head := range heads {
		all = append(all, s.summarize(head))
	}
	return all, s.pipeline.Sanitizer.Error(err)
}

// InspectNotebook returns a notebook with its contents, or [ErrNoNotebook].
func (s *Sandbox) InspectNotebook(ctx context.Context, user, name string) (*Notebook, error) {
	head, state, err := s.pipeline.Notebooks.Read(ctx, cmp.Or(user, LocalUser), name)
	if err != nil {
		return nil, s.notebookError(err)
	}
	sanitizer := s.pipeline.Sanitizer
	summary := s.summarize(*head)
	for _, name := range slices.Sorted(maps.Keys(state.Listed())) {
		variable := state.Variables[name]
		detail := sanitizer.Data(variable.Source)
		if detail == "" {
			detail = sanitizer.Clipped(cmp.Or(variable.Reason, variable.Dotted(), variable.Type))
		}
		item := NotebookItem{Name: sanitizer.Data(name), Kind: variable.Kind, Detail: detail}
		item.Code = sanitizer.Data(state.HeldCode(variable))
		summary.Contents = append(summary.Contents, item)
	}
	for _, name := range slices.Sorted(maps.Keys(state.Files)) {
		file := state.Files[name]
		item := NotebookItem{Name: sanitizer.Data(name), Kind: "input", Bytes: file.Size}
		if file.Written {
			item.Kind = "output"
		}
		summary.Contents = append(summary.Contents, item)
	}
	return &summary, nil
}

// RollBackNotebook makes a notebook as it was before a step, and forgets that step and those after it. Use it to undo
// a step that left wrong data, or definitions that you do not trust.
func (s *Sandbox) RollBackNotebook(ctx context.Context, user, name string, before int) error {
	err := s.pipeline.Notebooks.RollBack(ctx, cmp.Or(user, LocalUser), name, before)
	return s.notebookError(err)
}

// DeleteNotebook removes a notebook and all that it holds.
func (s *Sandbox) DeleteNotebook(ctx context.Context, user, name string) error {
	return s.RollBackNotebook(ctx, user, name, 1)
}

func (s *Sandbox) summarize(head notebook.Head) Notebook {
	summary := Notebook{Name: head.Name, User: head.User, Bytes: head.Latest().Bytes}
	if expiry := s.config.Notebooks.Expiry; expiry > 0 {
		summary.Expires = head.Used.Add(expiry)
	}
	for _, step := range head.Steps {
		past := PastStep{Step: step.Number, Run: step.Run, Time: step.Time, Status: Status(step.Status)}
		summary.Steps = append(summary.Steps, past)
	}
	return summary
}

func (s *Sandbox) notebookError(err error) error {
	return s.pipeline.Sanitizer.Error(pipeline.NotebookError(err))
}
