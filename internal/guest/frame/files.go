package frame

import (
	"cmp"
	"io/fs"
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
	names  []string // of the files that were begun, sorted, each with a slash added
	bytes  int64    // received for the files that were begun

	open    bool // the last file is being added to
	dropped bool // some file was left out
}

// NewFiles returns a gatherer that keeps within the limits.
func NewFiles(limits engines.Limits) *Files {
	return &Files{limits: limits}
}

// Begin starts a file.
func (f *Files) Begin(name string) {
	f.open = f.belowLimits() && isValidName(name) && f.reserve(name)
	if !f.open {
		f.dropped = true
		return
	}
	f.files = append(f.files, engines.File{Name: name})
}

// belowLimits reports whether another file may begin.
func (f *Files) belowLimits() bool {
	return len(f.files) < f.limits.WrittenFiles && f.bytes <= f.limits.WrittenBytes
}

func isValidName(name string) bool {
	return len(name) <= maxPath && name != "." && fs.ValidPath(name) && !strings.ContainsRune(name, 0)
}

// reserve takes a name, unless a file has it, is inside it, or is in the way of one of its folders.
//
// With a slash added to each, two names clash if one starts with the other. No two reserved names do, so a
// name can clash only with its neighbours in sorted order. That saves keeping a name for each of its folders,
// of which one name can have two thousand.
func (f *Files) reserve(name string) bool {
	name += "/"
	i, _ := slices.BinarySearch(f.names, name)
	if i > 0 && strings.HasPrefix(name, f.names[i-1]) {
		return false
	}
	if i < len(f.names) && strings.HasPrefix(f.names[i], name) {
		return false
	}
	f.names = slices.Insert(f.names, i, name)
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
