package frame

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const maxPath = 4096

// Files gathers the files that a guest says it made, as far as they could be true.
type Files struct {
	limits  engines.Limits
	files   []engines.File
	names   map[string]bool // true of a file, false of a folder
	bytes   int64
	open    bool // the last file is being added to
	dropped bool
}

// NewFiles returns a gatherer that keeps within the limits.
func NewFiles(limits engines.Limits) *Files { return &Files{limits: limits, names: map[string]bool{}} }

// Begin starts a file.
func (f *Files) Begin(name string) {
	_, taken := f.names[name]
	f.open = !taken && len(f.files) < f.limits.WrittenFiles && len(name) <= maxPath &&
		name != "." && fs.ValidPath(name) && !strings.ContainsRune(name, 0)
	for folder := path.Dir(name); f.open && folder != "."; folder = path.Dir(folder) {
		f.open = !f.names[folder]
	}
	if f.dropped = f.dropped || !f.open; !f.open {
		return
	}
	f.files, f.names[name] = append(f.files, engines.File{Name: name}), true
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		f.names[folder] = false
	}
}

// Add adds to the file that was last begun.
func (f *Files) Add(data []byte) {
	if !f.open {
		return
	}
	last := &f.files[len(f.files)-1]
	if f.bytes += int64(len(data)); f.bytes > f.limits.WrittenBytes {
		f.files, f.open, f.dropped, f.limits.WrittenFiles = f.files[:len(f.files)-1], false, true, 0
		return
	}
	last.Data = append(last.Data, data...)
}

// CutOff says that the guest did not get to its end. The last file may be partial, so it is left out.
func (f *Files) CutOff() {
	if f.open {
		f.files = f.files[:len(f.files)-1]
	}
	f.open, f.dropped = false, true
}

// All returns the files sorted by name, and whether none was left out.
func (f *Files) All() (files []engines.File, complete bool) {
	slices.SortFunc(f.files, func(a, b engines.File) int { return cmp.Compare(a.Name, b.Name) })
	return f.files, !f.dropped
}
