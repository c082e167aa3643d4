package notebook

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// A Step is one run's use of a notebook. It is not safe for concurrent use.
type Step struct {
	// State is the notebook as the step found it. The caller removes the files that the run is given anew.
	State State
	// Fault is set if the guest went without a part only because the store was away.
	Fault error

	notebooks   *Store
	lease       *lease // nil if the step only looks
	head        Head
	base        *record          // the snapshot that State came from; nil for a new notebook
	storedBlobs map[string]int64 // of State, before any file was removed from it
	shared      *sharedFiles     // nil unless the files in State are another notebook's

	// Prepare sets these.
	files          []string // all that the guest finds in /mnt/data
	blockedModules []string // are installed, so a file that a run wrote must not be imported as one
	maxPartBytes   int64

	// Resolve sets these.
	needed map[string]bool // the variables to restore
	asked  map[string]bool // those of them that have no name, and that the code wants for themselves
	facts  policy.Facts
	figure string // what the guest is to do with the current figure

	// These are what the guest has sent.
	parts  newParts
	report *Report
}

// Begin waits for the notebook's earlier steps, and makes the notebook if there is none. The step must be ended.
//
// If it has to wait for another step, of this process or another, it first calls beforeWaiting, once and on the
// calling goroutine. That may be nil.
func (s *Store) Begin(ctx context.Context, user, name string, beforeWaiting func()) (*Step, error) {
	l, err := s.acquire(ctx, leaseRequest{user: user, name: name, create: true, beforeWaiting: beforeWaiting})
	if err != nil {
		return nil, err
	}
	state, base, err := s.loadState(ctx, &l.head)
	if err != nil {
		l.release()
		return nil, err
	}
	return &Step{State: state, notebooks: s, lease: l, head: l.head, base: base, storedBlobs: state.blobs()}, nil
}

// Peek returns a step that waits for no other, and cannot be committed.
func (s *Store) Peek(ctx context.Context, user, name string) (*Step, error) {
	head, state, err := s.Read(ctx, user, name)
	if errors.Is(err, ErrNotFound) {
		return &Step{notebooks: s}, nil
	}
	if err != nil {
		return nil, err
	}
	return &Step{State: state, notebooks: s, head: *head, storedBlobs: state.blobs()}, nil
}

// End lets the next step begin.
func (s *Step) End() {
	if s.lease != nil {
		s.lease.release()
	}
}

// Number returns the number that the step has if it is committed.
func (s *Step) Number() int { return s.head.Latest().Number + 1 }

// Path returns where a file's content is.
func (s *Step) Path(ctx context.Context, file File) (string, error) {
	if s.shared != nil {
		return s.shared.source.Path(ctx, file)
	}
	return s.blobPath(ctx, file.Hash)
}

func (s *Step) blobPath(ctx context.Context, hash string) (string, error) {
	return s.notebooks.store.Blob(ctx, s.head.blobName(hash))
}

// Prepare takes the names of all the run's files, a test for the modules that none of those may stand in for, and how
// much of the host's memory new data may take.
func (s *Step) Prepare(files []string, installed func(module string) bool, memory int64) {
	s.files = files
	s.maxPartBytes = min(memory, s.notebooks.limits.Bytes)
	s.blockedModules = nil
	for _, module := range sortedKeys(s.State.writtenModules()) {
		if installed(module) {
			s.blockedModules = append(s.blockedModules, module)
		}
	}
}

// Save holds the guest's report for [Step.Commit], in place of any earlier one.
func (s *Step) Save(report Report) { s.report = &report }

// Saved reports whether the guest got as far as saying what its variables are.
func (s *Step) Saved() bool { return s.report != nil }

// Revived returns the names of the definitions that the step is given, and of the variables that hold code, sorted.
func (s *Step) Revived() []string {
	names := []string{}
	shownAs := map[string]string{currentFigure: "the current figure"}
	for alias, name := range s.State.aliases() {
		shownAs[name] = alias
	}
	for name := range s.needed {
		v := s.State.Variables[name]
		isCode := v.Kind == Definition || slices.ContainsFunc(s.State.Groups[v.Group].Uses, isHeldCode)
		isAsked := !isUnnamed(name) || s.asked[name]
		if isCode && isAsked {
			names = append(names, cmp.Or(shownAs[name], name))
		}
	}
	slices.Sort(names)
	return names
}

// WhyMissing says why a variable of an earlier step was not there for this one. It returns nothing if it does not know.
func (s *Step) WhyMissing(name string) string {
	name = cmp.Or(s.State.aliases()[name], name)
	v, known := s.State.Variables[name]
	switch {
	case s.report != nil && s.report.Failed[name] != "":
		return clip(s.report.Failed[name])
	case !known || s.needed[name]:
		return ""
	case v.Kind == Left:
		return v.Reason
	case v.Kind == Import && s.State.writtenModules()[topModule(v.Module)]:
		return reasonImportsWritten
	case (v.Kind == Definition || len(s.State.Groups[v.Group].Uses) > 0) && !s.notebooks.limits.Definitions:
		return reasonDefinitionsOff
	}
	return "only the variables that a step names in its own code are restored"
}
