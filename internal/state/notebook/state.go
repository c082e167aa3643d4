// Package notebook carries inert data from one run to the next.
//
// A step's guest reports what its variables are, and may be lying. So this package decides all that keeps a later step
// safe: which names may be carried, and what is given back. It never looks inside the data itself. The other end is
// assets/runner/mayfly/_notebook.
//
// A run uses a notebook in this order:
//
//   - [Store.Begin] waits for the notebook's lease, and reads its [State].
//   - [Step.Candidates] and [Step.Resolve] work out which variables the code needs.
//   - The guest fetches those with [Step.Restore] and [Step.ReadPart], and runs the code.
//   - The guest sends large data with [Step.AppendPart], and then its [Report].
//   - [Step.Commit] checks the report, and stores the next state. [Step.End] gives the lease up.
package notebook

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Limits bound each user's notebooks.
type Limits struct {
	Bytes       int64 // of one state, with its variables and files
	Files       int   // in one state
	Count       int   // of notebooks
	Steps       int   // that can be rolled back
	Expiry      time.Duration
	Definitions bool // functions and classes are carried

	// Evictable, if set, lets a user who has Count notebooks make another. It says which may be deleted to make way.
	Evictable func(name string) bool
}

// The kinds of variable.
const (
	Data       = "data"
	Import     = "import"
	Definition = "definition"
	Left       = "left" // it was left behind, and only the reason is kept
	Setting    = "setting"
)

// format is the version of what a state may hold. The first release's had none. Version 2 added the variables of
// unnamed.go, which the first release ignores, and kinds of data that it reports as not restored.
const format = 2

// A State is a notebook after some step. It is stored as JSON.
type State struct {
	Format int `json:"format,omitempty"`

	Variables map[string]Variable `json:"variables"`
	Groups    map[string]Group    `json:"groups"` // by the hash of their content
	Files     map[string]File     `json:"files"`

	// Imported has the dotted name that each name was last imported as, even if it has since been deleted.
	Imported map[string]string `json:"imported"`
	// Submodules are the modules that steps have imported by their dotted names.
	Submodules []string `json:"submodules"`
	// Edited has the hash that an input was given with, for each one that a step has since changed or removed.
	Edited map[string]string `json:"edited,omitempty"`
	// Folders are the empty folders in /mnt/data.
	Folders []string `json:"folders,omitempty"`
}

// A Variable has the fields that apply to its kind.
type Variable struct {
	Kind string `json:"kind"`
	Type string `json:"type,omitempty"`
	// Group holds the value of data. For a definition it holds the defaults and attributes, if there are any.
	Group     string `json:"group,omitempty"`
	Module    string `json:"module,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	Source    string `json:"source,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// Dotted returns the full name of what an import stands for, such as "os.path".
func (v Variable) Dotted() string { return strings.TrimSuffix(v.Module+"."+v.Attribute, ".") }

// A Group is the data of variables that share objects.
type Group struct {
	Data  string           `json:"data"`
	Parts map[string]int64 `json:"parts,omitempty"` // the size of each blob that Data refers to, by hash
	Needs []string         `json:"needs,omitempty"` // the libraries that restoring it imports
	Uses  []string         `json:"uses,omitempty"`  // the definitions that it refers to
}

// A File is in /mnt/data.
type File struct {
	Hash    string `json:"hash"`
	Size    int64  `json:"size"`
	Written bool   `json:"written,omitempty"` // by a run, rather than given as an input

	// Modified is in Unix milliseconds. Only an [Edit] sets it.
	Modified int64 `json:"modified,omitempty"`
}

// clone returns a state whose maps are not nil, and can be changed. It shares the groups, which never change.
func (s State) clone() State {
	return State{
		Format:     s.Format,
		Variables:  cloneMap(s.Variables),
		Groups:     cloneMap(s.Groups),
		Files:      cloneMap(s.Files),
		Imported:   cloneMap(s.Imported),
		Submodules: slices.Clone(s.Submodules),
		Edited:     cloneMap(s.Edited),
		Folders:    slices.Clone(s.Folders),
	}
}

func cloneMap[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return maps.Clone(m)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// blobs returns the size of each blob that the state refers to, by hash.
func (s State) blobs() map[string]int64 {
	sizes := map[string]int64{}
	for _, group := range s.Groups {
		maps.Copy(sizes, group.Parts)
	}
	for _, file := range s.Files {
		sizes[file.Hash] = file.Size
	}
	return sizes
}

// members returns the names of the variables in each group, in no order.
func (s State) members() map[string][]string {
	members := make(map[string][]string, len(s.Groups))
	for name, v := range s.Variables {
		if v.Group != "" {
			members[v.Group] = append(members[v.Group], name)
		}
	}
	return members
}

// Size returns the bytes that count against [Limits.Bytes]. Equal contents count once.
func (s State) Size() int64 {
	var bytes int64
	for _, size := range s.blobs() {
		bytes += size
	}
	for _, group := range s.Groups {
		bytes += int64(len(group.Data))
	}
	for name, v := range s.Variables {
		bytes += int64(len(name) + len(v.Source))
	}
	return bytes
}

// inlineSize returns about how many bytes the guest's data and sources take in the state itself, outside any blob.
func (s State) inlineSize() int64 {
	var bytes int64
	for _, group := range s.Groups {
		bytes += group.inlineSize()
	}
	for _, v := range s.Variables {
		bytes += int64(len(v.Source))
	}
	return bytes
}

func (g Group) inlineSize() int64 {
	const partReference = 80 // a hash and a size, as JSON
	bytes := len(g.Data) + len(g.Parts)*partReference
	for _, name := range g.Uses {
		bytes += len(name)
	}
	return int64(bytes)
}

// writtenModules returns the top-level modules that have a file which a run wrote.
func (s State) writtenModules() map[string]bool {
	modules := map[string]bool{}
	for name, file := range s.Files {
		if module := moduleOfFile(name); file.Written && module != "" {
			modules[module] = true
		}
	}
	return modules
}

// moduleOfFile returns the top-level module that a file is part of, or nothing if the file is not Python.
func moduleOfFile(name string) string {
	if path.Ext(name) != ".py" {
		return ""
	}
	top, _, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
	return top
}

// Clash reports whether two files cannot both exist, because they have one name or one is the other's folder.
func Clash(a, b string) bool { return a == b || isInFolder(a, b) || isInFolder(b, a) }

func isInFolder(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && strings.HasPrefix(rest, "/")
}
