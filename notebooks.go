package mayfly

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

// ErrNoNotebook means that the user has no notebook of that name. It comes with [ErrInvalidRequest].
var ErrNoNotebook = notebook.ErrNotFound

// A NotebookStep is what a run did to its notebook.
type NotebookStep struct {
	Name string `json:"name"`
	// Step counts from 1. It is 0 if the run was denied or killed, and changed nothing.
	Step int `json:"step"`
	// Revived are the functions and classes of earlier steps that were defined again.
	Revived    []string     `json:"revived"`
	LeftBehind []LeftBehind `json:"left_behind"`
}

// LeftBehind is a variable or a file that later steps will not find.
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
}

func (s *Sandbox) summary(h notebook.Head) Notebook {
	n := Notebook{Name: h.Name, User: h.User, Bytes: h.Latest().Bytes}
	if expiry := s.config.Notebooks.Expiry; expiry > 0 {
		n.Expires = h.Used.Add(expiry)
	}
	for _, e := range h.Steps {
		n.Steps = append(n.Steps, PastStep{e.Number, e.Run, e.Time, Status(e.Status)})
	}
	return n
}

// Notebooks lists a user's notebooks. Here and below, an empty user is "local".
func (s *Sandbox) Notebooks(ctx context.Context, user string) ([]Notebook, error) {
	heads, err := s.shelf.List(ctx, cmp.Or(user, localUser))
	all := []Notebook{}
	for _, h := range heads {
		all = append(all, s.summary(h))
	}
	return all, s.sanitized(err)
}

// InspectNotebook returns one, with its contents.
func (s *Sandbox) InspectNotebook(ctx context.Context, user, name string) (*Notebook, error) {
	head, state, err := s.shelf.Read(ctx, cmp.Or(user, localUser), name)
	if err != nil {
		return nil, s.sanitized(notebookError(err))
	}
	n := s.summary(*head)
	for _, name := range slices.Sorted(maps.Keys(state.Variables)) {
		v := state.Variables[name]
		n.Contents = append(n.Contents, NotebookItem{Name: s.data(name, false), Kind: v.Kind, Detail: s.data(cmp.Or(v.Source, v.Reason, v.Dotted(), v.Type), false)})
	}
	for _, name := range slices.Sorted(maps.Keys(state.Files)) {
		file := state.Files[name]
		n.Contents = append(n.Contents, NotebookItem{Name: name, Kind: map[bool]string{false: "input", true: "output"}[file.Written], Bytes: file.Size})
	}
	return &n, nil
}

// RollBackNotebook makes a notebook as it was before a step, and forgets that step and
// those after it. It is how one throws out a poisoned turn.
func (s *Sandbox) RollBackNotebook(ctx context.Context, user, name string, before int) error {
	return s.sanitized(notebookError(s.shelf.RollBack(ctx, cmp.Or(user, localUser), name, before)))
}

// DeleteNotebook removes a notebook and all that it holds.
func (s *Sandbox) DeleteNotebook(ctx context.Context, user, name string) error {
	return s.RollBackNotebook(ctx, user, name, 1)
}
