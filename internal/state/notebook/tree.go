package notebook

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
)

// The errors of a [Tree] that callers tell apart. Each comes with [ErrRefused].
var (
	ErrNoFile     = errors.New("there is no such file or folder")
	ErrFileExists = errors.New("it already exists")
)

// A Tree is a state's files with all of their folders, whereas a state lists only the folders that are empty. Its
// methods take clean relative paths. After an error it may be half changed.
type Tree struct {
	Files   map[string]File
	Folders map[string]bool
}

func newTree(state State) Tree {
	t := Tree{Files: cloneMap(state.Files), Folders: map[string]bool{}}
	for name := range state.Files {
		t.addFolder(path.Dir(name))
	}
	for _, name := range state.Folders {
		t.addFolder(name)
	}
	return t
}

// addFolder also adds the folders that it is in.
func (t Tree) addFolder(name string) {
	for ; name != "." && !t.Folders[name]; name = path.Dir(name) {
		t.Folders[name] = true
	}
}

func (t Tree) emptyFolders() []string {
	empty := maps.Clone(t.Folders)
	for name := range t.Files {
		delete(empty, path.Dir(name))
	}
	for name := range t.Folders {
		delete(empty, path.Dir(name))
	}
	return sortedKeys(empty)
}

func (t Tree) isFile(name string) bool {
	_, exists := t.Files[name]
	return exists
}

func aboutFile(name string, cause error) error {
	return fmt.Errorf("%w: %.200q: %w", ErrRefused, name, cause)
}

// makeParents refuses a name that would be inside a file.
func (t Tree) makeParents(name string) error {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if t.isFile(folder) {
			return aboutFile(folder, errors.New("it is a file, and not a folder"))
		}
	}
	t.addFolder(path.Dir(name))
	return nil
}

// Put adds a file, or replaces one.
func (t Tree) Put(name string, file File) error {
	if t.Folders[name] {
		return aboutFile(name, errors.New("it is a folder, and not a file"))
	}
	if err := t.makeParents(name); err != nil {
		return err
	}
	t.Files[name] = file
	return nil
}

// MakeFolder makes a folder, and those that it is in.
func (t Tree) MakeFolder(name string) error {
	if t.Folders[name] {
		return aboutFile(name, ErrFileExists)
	}
	// The folder is made as the parent of something, which has the checks that it needs.
	return t.makeParents(name + "/_")
}

// Remove removes a file, or a folder with all that it holds. It is no error if there is neither.
func (t Tree) Remove(name string) {
	maps.DeleteFunc(t.Files, func(other string, _ File) bool { return isAtOrIn(other, name) })
	maps.DeleteFunc(t.Folders, func(other string, _ bool) bool { return isAtOrIn(other, name) })
}

// Move renames a file or a folder. A file may replace another, but nothing replaces a folder.
func (t Tree) Move(from, to string) error {
	switch {
	case !t.isFile(from) && !t.Folders[from]:
		return aboutFile(from, ErrNoFile)
	case from == to:
		return nil
	case t.Folders[to], t.isFile(to) && t.Folders[from]:
		return aboutFile(to, ErrFileExists)
	case isInFolder(to, from):
		return aboutFile(from, errors.New("it cannot be moved into itself"))
	}
	if err := t.makeParents(to); err != nil {
		return err
	}
	moveKeys(t.Files, from, to)
	moveKeys(t.Folders, from, to)
	return nil
}

func moveKeys[V any](m map[string]V, from, to string) {
	for _, name := range sortedKeys(m) {
		if isAtOrIn(name, from) {
			m[to+strings.TrimPrefix(name, from)] = m[name]
			delete(m, name)
		}
	}
}

func isAtOrIn(name, place string) bool { return name == place || isInFolder(name, place) }
