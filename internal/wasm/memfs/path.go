package memfs

import (
	"strings"
	"unicode/utf8"
)

// Linux's limits.
const (
	maxName  = 255
	maxPath  = 4096
	maxLinks = 40
)

// A place is where a path leads: an entry of a folder, which may not exist yet.
type place struct {
	dir    *Node
	name   string // empty if the path ended in "." or "..", which name no entry
	node   *Node  // nil if there is nothing there
	folder bool   // the path ended in a slash
}

// resolve walks a path from a folder. A link at the end is followed if asked.
func (f *FS) resolve(dir *Node, name string, follow bool) (place, error) {
	switch {
	case name == "":
		return place{}, ErrNotFound
	case len(name) > maxPath:
		return place{}, ErrNameTooLong
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		return place{}, ErrBadName
	}
	links := 0
	return f.walk(dir, name, follow, &links)
}

func (f *FS) walk(dir *Node, name string, follow bool, links *int) (place, error) {
	if strings.HasPrefix(name, "/") {
		dir = f.root
	}
	at := place{node: dir}
	trimmed := strings.Trim(name, "/")
	for rest := trimmed; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch dir = at.node; {
		case dir == nil:
			return place{}, ErrNotFound
		case dir.kind != Directory:
			return place{}, ErrNotDirectory
		case len(part) > maxName:
			return place{}, ErrNameTooLong
		case part == "" || part == ".":
			at = place{node: dir}
		case part == ".." && dir.parent == nil:
			at = place{node: f.root}
		case part == "..":
			at = place{node: dir.parent}
		default:
			at = place{dir: dir, name: part, node: dir.children[part]}
		}
		if at.node != nil && at.node.kind == Symlink && (follow || rest != "") {
			if *links++; *links > maxLinks {
				return place{}, ErrLoop
			}
			var err error
			if at, err = f.walk(dir, at.node.target, true, links); err != nil {
				return place{}, err
			}
		}
	}
	at.folder = at.folder || strings.HasSuffix(name, "/")
	if at.folder && at.node != nil && at.node.kind != Directory {
		return place{}, ErrNotDirectory
	}
	return at, nil
}

// existing is resolve for a path that must lead to something.
func (f *FS) existing(dir *Node, name string, follow bool) (place, error) {
	at, err := f.resolve(dir, name, follow)
	if err == nil && at.node == nil {
		err = ErrNotFound
	}
	return at, err
}

// Lookup returns the node at a path, which starts from dir unless it is absolute.
func (f *FS) Lookup(dir *Node, name string, follow bool) (*Node, error) {
	at, err := f.existing(dir, name, follow || strings.HasSuffix(name, "/"))
	return at.node, err
}

// Readlink returns a link's target.
func (f *FS) Readlink(dir *Node, name string) (string, error) {
	n, err := f.Lookup(dir, name, false)
	if err != nil {
		return "", err
	}
	if n.kind != Symlink {
		return "", ErrInvalid
	}
	return n.target, nil
}
