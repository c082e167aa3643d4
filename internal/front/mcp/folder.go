package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	Out *outdir.Dir // nil if results are not kept
	// OutPath is Out's, so that results are known for what they are if it is within In.
	OutPath string
}

// list goes level by level, so that what is near the top is never crowded out. It
// leaves out hidden files, where credentials tend to be, and links, which could lead to one.
func (f Folder) list(ctx context.Context, _ Caller) (entries []entry, err error) {
	if f.In == nil {
		return nil, nil
	}
	type level struct {
		prefix string
		made   bool
	}
	out, _ := os.Stat(f.OutPath)
	for queue, walked := []level{{}}, 0; len(queue) > 0 && walked < maxWalked && ctx.Err() == nil; queue = queue[1:] {
		at := queue[0]
		children, err := fs.ReadDir(f.In.FS(), filepath.Clean(at.prefix))
		if err != nil && at.prefix == "" {
			return nil, err
		}
		for _, child := range children {
			name := at.prefix + child.Name()
			if walked++; strings.HasPrefix(child.Name(), ".") || !fs.ValidPath(name) {
				continue
			}
			if info, err := child.Info(); err == nil && info.IsDir() {
				queue = append(queue, level{name + "/", at.made || os.SameFile(info, out)})
			} else if err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o444 != 0 {
				entries = append(entries, entry{name: name, size: info.Size(), made: at.made})
			}
		}
	}
	return entries, ctx.Err()
}

// open hands on the open file rather than its name, which could have become a link by
// the time that the sandbox opened it.
func (f Folder) open(e entry) (mayfly.File, func(), error) {
	file, err := f.In.OpenFile(e.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return mayfly.File{}, nil, fmt.Errorf("%q cannot be read: %w", e.name, errors.Unwrap(err))
	}
	return mayfly.File{Name: e.name, Path: fmt.Sprintf("/dev/fd/%d", file.Fd())}, func() { _ = file.Close() }, nil
}

// keep replaces no input. Nor does it write hidden files, which other programs obey.
func (f Folder) keep(ctx context.Context, caller Caller, _ string, files []mayfly.ResultFile) ([]string, error) {
	paths := make([]string, len(files))
	if len(files) == 0 {
		return paths, nil
	} else if f.Out == nil {
		return paths, errors.New("files are not kept, since mayfly mcp was started without --out")
	}
	entries, err := f.list(ctx, caller)
	if err != nil {
		return paths, err
	}
	var spared []string
	for _, e := range entries {
		if !e.made {
			spared = append(spared, filepath.Join(f.In.Name(), e.name))
		}
	}
	hidden := func(file mayfly.ResultFile) bool { return strings.Contains("/"+file.Name, "/.") }
	visible := slices.DeleteFunc(slices.Clone(files), hidden)
	saved, err := f.Out.Save(visible, spared)
	if err != nil {
		return paths, fmt.Errorf("%w\nThese were saved: %q", err, saved)
	}
	for i, file := range files {
		if hidden(file) {
			err = errors.New("hidden files are not kept")
		} else {
			paths[i], saved = saved[0], saved[1:]
		}
	}
	return paths, err
}

func (f Folder) about() string {
	if f.Out == nil {
		return "Files written there are not kept."
	}
	return "Files written there are saved for the user."
}
