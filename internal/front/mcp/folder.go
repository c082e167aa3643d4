package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
)

// maxWalked bounds the search of a folder that turns out to be someone's whole home.
const maxWalked = 20000

// A Folder is files of the host. No name or link leads out of it.
type Folder struct {
	In  *os.Root    // nil if there are no inputs
	Out *outdir.Dir // nil if results are not kept. It may be within In.
}

// A subfolder is one that is waiting to be listed.
type subfolder struct {
	name    string
	results string // the name of Out, if that is this folder or above it
}

// list goes level by level, so that what is near the top is never crowded out. It leaves out hidden files, where
// credentials tend to be, and links, which could lead to one.
func (f Folder) list(ctx context.Context) ([]entry, error) {
	if f.In == nil {
		return nil, nil
	}
	var entries []entry
	queue := []subfolder{{name: "."}}
	walked := 0
	for len(queue) > 0 && walked < maxWalked && ctx.Err() == nil {
		folder := queue[0]
		queue = queue[1:]
		children, err := fs.ReadDir(f.In.FS(), folder.name)
		if err != nil && folder.name == "." {
			return nil, err
		}
		walked += len(children)

		files, folders := f.sortOut(folder, children)
		entries = append(entries, files...)
		queue = append(queue, folders...)
	}
	return entries, ctx.Err()
}

// sortOut returns the files and the folders among a folder's children, less those that may not be read.
func (f Folder) sortOut(parent subfolder, children []fs.DirEntry) (files []entry, folders []subfolder) {
	for _, child := range children {
		name := path.Join(parent.name, child.Name())
		if isHidden(name) || !fs.ValidPath(name) {
			continue
		}
		info, err := child.Info()
		if err != nil {
			continue
		}

		switch {
		case info.IsDir() && f.Out != nil && f.Out.Is(info):
			folders = append(folders, subfolder{name: name, results: name})
		case info.IsDir():
			folders = append(folders, subfolder{name: name, results: parent.results})
		case info.Mode().IsRegular() && info.Mode().Perm()&0o444 != 0:
			file := entry{name: name, size: info.Size()}
			if parent.results != "" {
				file.writtenAs = strings.TrimPrefix(name, parent.results+"/")
			}
			files = append(files, file)
		}
	}
	return files, folders
}

func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }

// open hands on the open file rather than its name, which could have become a link by the time that the sandbox
// opened it.
func (f Folder) open(e entry) (mayfly.File, func(), error) {
	file, err := f.In.OpenFile(e.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return mayfly.File{}, nil, fmt.Errorf("%q cannot be read: %w", e.name, errors.Unwrap(err))
	}
	release := func() { _ = file.Close() } // it was only read
	return mayfly.File{Name: e.name, Path: fmt.Sprintf("/dev/fd/%d", file.Fd())}, release, nil
}

// keep replaces no input. Nor does it write hidden files, which other programs obey.
func (f Folder) keep(ctx context.Context, _ string, files []mayfly.ResultFile) ([]string, error) {
	paths := make([]string, len(files))
	if len(files) == 0 {
		return paths, nil
	}
	if f.Out == nil {
		return paths, errors.New("files are not kept, since mayfly mcp was started without --out")
	}
	inputs, err := f.inputPaths(ctx)
	if err != nil {
		return paths, err
	}

	visible := slices.DeleteFunc(slices.Clone(files), func(file mayfly.ResultFile) bool { return isHidden(file.Name) })
	saved, err := f.Out.Save(visible, inputs)
	if err != nil {
		return paths, fmt.Errorf("%w\nThese were saved: %q", err, saved)
	}
	for i, file := range files {
		if !isHidden(file.Name) {
			paths[i] = saved[0]
			saved = saved[1:]
		}
	}
	if len(visible) < len(files) {
		return paths, errors.New("hidden files are not kept")
	}
	return paths, nil
}

func (f Folder) inputPaths(ctx context.Context) ([]string, error) {
	entries, err := f.list(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, e := range entries {
		if !e.isResult() {
			paths = append(paths, filepath.Join(f.In.Name(), e.name))
		}
	}
	return paths, nil
}

func (f Folder) about() string {
	if f.Out == nil {
		return "Files written there are not kept."
	}
	return "Files written there are saved for the user."
}
