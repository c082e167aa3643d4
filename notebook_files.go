package mayfly

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

// These errors of [NotebookFiles] come with [ErrInvalidRequest].
var (
	// ErrNoFile means that the notebook has no file or folder of that name.
	ErrNoFile = notebook.ErrNoFile
	// ErrFileExists means that a folder or a file is in the way.
	ErrFileExists = notebook.ErrFileExists
)

// NotebookFiles reads and changes what a notebook's code finds in /mnt/data, and runs no code to do so. Names are
// relative paths, as for [File].
//
// Each change is a step of the notebook, which is made if there is none. It waits for its turn, and is kept whole or
// not at all. It is no run, so the audit trail has no record of it. Reading waits for no step.
type NotebookFiles struct {
	sandbox        *Sandbox
	user, notebook string
}

// A NotebookFile is a file or a folder.
type NotebookFile struct {
	Name     string
	IsFolder bool
	Size     int64
	// Modified is the time of the notebook's last step, unless a file was stored through [NotebookFiles] or as one of
	// [Workspace.SharedFiles].
	Modified time.Time
}

// NotebookFiles returns the files of a user's notebook, which need not exist yet.
func (s *Sandbox) NotebookFiles(user, notebook string) *NotebookFiles {
	return &NotebookFiles{sandbox: s, user: cmp.Or(user, LocalUser), notebook: notebook}
}

// List returns all the files and folders, sorted by name.
func (f *NotebookFiles) List(ctx context.Context) ([]NotebookFile, error) {
	p := f.sandbox.pipeline
	tree, lastStep, err := p.Notebooks.Files(ctx, f.user, f.notebook)
	if err != nil {
		return nil, f.sandbox.notebookError(err)
	}

	all := []NotebookFile{}
	for name := range tree.Folders {
		all = append(all, NotebookFile{Name: p.Sanitizer.Data(name), IsFolder: true, Modified: lastStep})
	}
	for name, file := range tree.Files {
		listed := NotebookFile{Name: p.Sanitizer.Data(name), Size: file.Size, Modified: lastStep}
		if file.Modified != 0 {
			listed.Modified = time.UnixMilli(file.Modified).UTC()
		}
		all = append(all, listed)
	}
	slices.SortFunc(all, func(a, b NotebookFile) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

// Open returns a file's content, which the caller closes, or [ErrNoFile].
func (f *NotebookFiles) Open(ctx context.Context, name string) (io.ReadSeekCloser, error) {
	name, err := pipeline.CleanName(name)
	if err != nil {
		return nil, f.publicError(err)
	}
	content, err := f.sandbox.pipeline.Notebooks.OpenFile(ctx, f.user, f.notebook, name)
	if err != nil {
		return nil, f.sandbox.notebookError(err)
	}
	return content, nil
}

// Write adds files or replaces them, and makes their folders. They count as inputs, so the screen reads those that
// end in .py before every step.
func (f *NotebookFiles) Write(ctx context.Context, files ...engines.Input) error {
	return f.publicError(f.sandbox.pipeline.WriteFiles(ctx, f.user, f.notebook, files))
}

// MakeFolder makes a folder and those that it is in. If it is there already, the error is [ErrFileExists].
func (f *NotebookFiles) MakeFolder(ctx context.Context, name string) error {
	return f.edit(ctx, []string{name}, func(tree notebook.Tree, names []string) error {
		return tree.MakeFolder(names[0])
	})
}

// Move renames a file or a folder, or returns [ErrNoFile]. A file may replace another. Anything else that is in the
// way is [ErrFileExists].
func (f *NotebookFiles) Move(ctx context.Context, from, to string) error {
	return f.edit(ctx, []string{from, to}, func(tree notebook.Tree, names []string) error {
		return tree.Move(names[0], names[1])
	})
}

// Remove removes a file, or a folder with all that it holds. It is no error if there is neither.
func (f *NotebookFiles) Remove(ctx context.Context, name string) error {
	return f.edit(ctx, []string{name}, func(tree notebook.Tree, names []string) error {
		tree.Remove(names[0])
		return nil
	})
}

// edit calls change with the names in their clean form.
func (f *NotebookFiles) edit(ctx context.Context, names []string, change func(notebook.Tree, []string) error) error {
	for i, name := range names {
		clean, err := pipeline.CleanName(name)
		if err != nil {
			return f.publicError(err)
		}
		names[i] = clean
	}
	edit := notebook.Edit{Change: func(tree notebook.Tree) error { return change(tree, names) }}
	return f.publicError(f.sandbox.pipeline.EditFiles(ctx, f.user, f.notebook, edit))
}

func (f *NotebookFiles) publicError(err error) error {
	return publicError(f.sandbox.pipeline.Sanitizer.Error(err))
}
