package frame

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// maxPath is Linux's limit on the bytes in a path.
const maxPath = 4096

// Files gathers the files that a guest says it made. It keeps only what is within the
// limits and could be written into one folder.
type Files struct {
	limits engines.Limits
	files  []engines.File
	names  map[string]bool // true of a file, false of a folder
	bytes  int64           // received for the files that were begun

	open    bool // the last file is being added to
	dropped bool // some file was left out
}

// NewFiles returns a gatherer that keeps within the limits.
func NewFiles(limits engines.Limits) *Files {
	return &Files{limits: limits, names: map[string]bool{}}
}

// Begin starts a file.
func (f *Files) Begin(name string) {
	f.open = f.belowLimits() && isValidName(name) && f.isFree(name)
	if !f.open {
		f.dropped = true
		return
	}

	f.files = append(f.files, engines.File{Name: name})
	f.names[name] = true
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		f.names[folder] = false
	}
}

// belowLimits reports whether another file may begin.
func (f *Files) belowLimits() bool {
	return len(f.files) < f.limits.WrittenFiles && f.bytes <= f.limits.WrittenBytes
}

func isValidName(name string) bool {
	return len(name) <= maxPath && name != "." && fs.ValidPath(name) && !strings.ContainsRune(name, 0)
}

// isFree reports whether nothing has the name yet, and no file is in the way of its folders.
func (f *Files) isFree(name string) bool {
	if _, taken := f.names[name]; taken {
		return false
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if f.names[folder] {
			return false
		}
	}
	return true
}

// Add adds to the file that was last begun.
func (f *Files) Add(data []byte) {
	if !f.open {
		return
	}
	f.bytes += int64(len(data))
	if f.bytes > f.limits.WrittenBytes {
		f.CutOff()
		return
	}
	last := &f.files[len(f.files)-1]
	last.Data = append(last.Data, data...)
}

// CutOff says that the guest did not get to its end. The last file may be partial, so it is left out.
func (f *Files) CutOff() {
	if f.open {
		f.files = f.files[:len(f.files)-1]
	}
	f.open = false
	f.dropped = true
}

// All returns the files sorted by name, and whether none was left out.
func (f *Files) All() (files []engines.File, complete bool) {
	slices.SortFunc(f.files, func(a, b engines.File) int { return cmp.Compare(a.Name, b.Name) })
	return f.files, !f.dropped
}
