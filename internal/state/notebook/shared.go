package notebook

// Several notebooks can share the files of another. A step sees those files as they were when it began, and holds no
// lease on them while it runs. What it has changed is then applied to the files as they have become.

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
)

// sharedFiles are those of the other notebook.
type sharedFiles struct {
	user, name string
	source     *Step // only looks
	own        State // the step's own notebook, whose files it does not see
}

// ShareFiles gives the step the files of another notebook, in place of its own.
func (s *Step) ShareFiles(ctx context.Context, user, name string) error {
	source, err := s.notebooks.Peek(ctx, user, name)
	if err != nil {
		return err
	}
	s.shared = &sharedFiles{user: user, name: name, source: source, own: s.State}
	s.State.Files = cloneMap(source.State.Files)
	s.State.Folders = source.State.Folders
	s.State.Edited = nil
	return nil
}

// keepSharedFiles stores the step's changes in the notebook that has the files, and takes them out of its own state.
func (c *commit) keepSharedFiles(ctx context.Context, run string) error {
	shared := c.step.shared
	if shared == nil {
		return nil
	}
	before, after := newTree(shared.source.State), newTree(c.next)
	c.next.Files, c.next.Folders, c.next.Edited = shared.own.Files, shared.own.Folders, shared.own.Edited

	files := compare(before.Files, after.Files, equal)
	folders := compare(before.Folders, after.Folders, equal)
	if len(files.Set)+len(files.Removed)+len(folders.Set)+len(folders.Removed) == 0 {
		return nil
	}
	merge := func(now Tree) error {
		removeUnchanged(now, before, files.Removed, folders.Removed)
		c.addToShared(now, files.Set, sortedKeys(folders.Set))
		return nil
	}
	edit := Edit{Change: merge, Contents: c.contents, run: run}
	err := c.step.notebooks.EditFiles(ctx, shared.user, shared.name, edit)
	if !errors.Is(err, ErrRefused) {
		return err
	}
	for _, name := range slices.Concat(sortedKeys(files.Set), files.Removed) {
		c.lose(name, err.Error())
	}
	return nil
}

// removeUnchanged spares what others have written since the step began, which the step never saw.
func removeUnchanged(now, before Tree, files, folders []string) {
	for _, name := range files {
		if now.Files[name] == before.Files[name] {
			delete(now.Files, name)
		}
	}
	for _, name := range folders {
		delete(now.Folders, name)
	}
	for _, name := range slices.Concat(sortedKeys(now.Files), slices.Collect(maps.Keys(now.Folders))) {
		now.addFolder(path.Dir(name))
	}
}

func (c *commit) addToShared(now Tree, files map[string]File, folders []string) {
	for _, name := range sortedKeys(files) {
		if err := now.Put(name, files[name]); err != nil {
			c.lose(name, err.Error())
		}
	}
	for _, name := range folders {
		if err := now.MakeFolder(name); err != nil && !errors.Is(err, ErrFileExists) {
			c.lose(name, err.Error())
		}
	}
}
