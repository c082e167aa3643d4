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
	dir  *Node
	name string // empty if the path ended in "." or "..", which name no entry
	node *Node  // nil if there is nothing there

	spelled       string // the name as the path had it, which may be the composed form of name
	trailingSlash bool   // the path ended in a slash, so only a folder may be there
}

// checkPath says why a text cannot be a path.
func checkPath(name string) error {
	switch {
	case name == "":
		return ErrNotFound
	case len(name) > maxPath:
		return ErrNameTooLong
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		return ErrBadName
	}
	return nil
}

// resolve walks a path from a folder. A link at the end is followed if asked.
func (f *FS) resolve(dir *Node, name string, follow bool) (place, error) {
	if err := checkPath(name); err != nil {
		return place{}, err
	}
	links := 0
	return f.walk(dir, name, follow, &links)
}

// walk counts in links how many it has followed.
func (f *FS) walk(dir *Node, name string, follow bool, links *int) (place, error) {
	if strings.HasPrefix(name, "/") {
		dir = f.root
	}
	at := place{node: dir}
	rest := strings.Trim(name, "/")
	for rest != "" {
		var part string
		part, rest, _ = strings.Cut(rest, "/")

		var err error
		at, err = f.step(at.node, part)
		if err != nil {
			return place{}, err
		}
		isLink := at.node != nil && at.node.kind == Symlink
		if !isLink || rest == "" && !follow {
			continue
		}

		*links++
		if *links > maxLinks {
			return place{}, ErrLoop
		}
		at, err = f.walk(at.dir, at.node.target, true, links)
		if err != nil {
			return place{}, err
		}
	}

	if strings.HasSuffix(name, "/") {
		at.trailingSlash = true
	}
	if at.trailingSlash && at.node != nil && at.node.kind != Directory {
		return place{}, ErrNotDirectory
	}
	return at, nil
}

// step goes from a folder to what one part of a path names.
func (f *FS) step(dir *Node, part string) (place, error) {
	switch {
	case dir == nil:
		return place{}, ErrNotFound
	case dir.kind != Directory:
		return place{}, ErrNotDirectory
	case len(part) > maxName:
		return place{}, ErrNameTooLong
	case part == "" || part == ".":
		return place{node: dir}, nil
	case part == ".." && dir.parent == nil:
		return place{node: f.root}, nil
	case part == "..":
		return place{node: dir.parent}, nil
	default:
		return dir.entry(part), nil
	}
}

// existing is resolve for a path that must lead to something.
func (f *FS) existing(dir *Node, name string, follow bool) (place, error) {
	at, err := f.resolve(dir, name, follow)
	if err == nil && at.node == nil {
		return place{}, ErrNotFound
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
