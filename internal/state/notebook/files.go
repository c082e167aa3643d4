package notebook

// The host can read and change a notebook's files itself, with no run. Each such change is a step.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// Files returns a notebook's files, and when its last step was. A notebook that does not exist has none.
func (s *Store) Files(ctx context.Context, user, name string) (Tree, time.Time, error) {
	step, err := s.Peek(ctx, user, name)
	if err != nil {
		return Tree{}, time.Time{}, err
	}
	return newTree(step.State), step.head.Latest().Time, nil
}

// OpenFile returns the content of a notebook's file. It waits for no step.
func (s *Store) OpenFile(ctx context.Context, user, name, fileName string) (*os.File, error) {
	step, err := s.Peek(ctx, user, name)
	if err != nil {
		return nil, err
	}
	file, exists := step.State.Files[fileName]
	if !exists && newTree(step.State).Folders[fileName] {
		return nil, aboutFile(fileName, errors.New("it is a folder, and not a file"))
	}
	if !exists {
		return nil, aboutFile(fileName, ErrNoFile)
	}
	path, err := step.Path(ctx, file)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// An Edit is a change to a notebook's files.
type Edit struct {
	Change   func(Tree) error
	Contents map[string]io.ReaderAt // of the files that it adds, by hash

	run string // that made the change, if any did
}

// EditFiles makes the edit whole or not at all. It makes the notebook if there is none.
func (s *Store) EditFiles(ctx context.Context, user, name string, edit Edit) error {
	step, err := s.Begin(ctx, user, name, nil)
	if err != nil {
		return err
	}
	defer step.End()

	tree := newTree(step.State)
	if err := edit.Change(tree); err != nil {
		return err
	}
	now := time.Now().UTC()
	c := &commit{step: step, limits: s.limits, next: step.State.clone(), contents: edit.Contents}
	c.takeFiles(tree, now)
	if err := c.checkFiles(); err != nil {
		return err
	}

	run := cmp.Or(edit.run, newID())
	entry := Entry{Number: step.Number(), Run: run, Time: now, Status: string(engines.Success), Bytes: c.next.Size()}
	return c.write(context.WithoutCancel(ctx), entry)
}

func (c *commit) takeFiles(tree Tree, now time.Time) {
	for name, file := range tree.Files {
		if file.Modified == 0 && file != c.step.State.Files[name] {
			file.Modified = now.UnixMilli()
			tree.Files[name] = file
		}
	}
	c.next.Files = tree.Files
	c.next.Folders = tree.emptyFolders()
}

// checkFiles holds an edit to the limits that a run's files have. An edit that frees space passes, even if the limits
// have been lowered since the notebook was filled.
func (c *commit) checkFiles() error {
	before := c.step.State
	switch {
	case len(c.next.Files) > max(c.limits.Files, len(before.Files)):
		return fmt.Errorf("%w: it holds at most %d files (limits.input_files)", ErrRefused, c.limits.Files)
	case len(c.next.Folders) > maxFolders:
		return fmt.Errorf("%w: it holds at most %d empty folders", ErrRefused, maxFolders)
	case c.next.Size() > max(c.limits.Bytes, before.Size()):
		return fmt.Errorf("%w: it holds at most %s (notebooks.size)", ErrRefused, settings.Size(c.limits.Bytes))
	}
	for name, file := range c.next.Files {
		if file.Written && isLoadedUnread(name) {
			return aboutFile(name, errors.New("a run wrote it, and Python could load it with no one having read it"))
		}
	}
	return nil
}
