package memfs

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// create makes a node at an empty place.
func (f *FS) create(at place, kind Kind) (*Node, error) {
	switch {
	case at.node != nil:
		return nil, ErrExists
	case at.dir.readOnly:
		return nil, ErrReadOnly
	case at.dir.removed, at.folder && kind != Directory:
		return nil, ErrNotFound
	case f.free.Nodes <= 0:
		return nil, ErrNoSpace
	}
	f.free.Nodes--
	n := f.newNode(kind)
	n.own = true
	at.dir.attach(strings.Clone(at.name), n)
	at.dir.modified = n.modified
	return n, nil
}

// Mkdir makes a folder.
func (f *FS) Mkdir(dir *Node, name string) error {
	at, err := f.resolve(dir, name, false)
	if err == nil {
		_, err = f.create(at, Directory)
	}
	return err
}

// Symlink makes a link. An absolute target starts from this file system's root.
func (f *FS) Symlink(target string, dir *Node, name string) error {
	switch {
	case target == "":
		return ErrNotFound
	case len(target) > maxPath:
		return ErrNameTooLong
	case !utf8.ValidString(target) || strings.ContainsRune(target, 0):
		return ErrBadName
	}
	at, err := f.resolve(dir, name, false)
	if err != nil {
		return err
	}
	n, err := f.create(at, Symlink)
	if err == nil {
		n.target, n.size = target, int64(len(target))
	}
	return err
}

// Remove removes an empty folder if folder is set, and anything else if it is not.
func (f *FS) Remove(dir *Node, name string, folder bool) error {
	at, err := f.existing(dir, name, false)
	if err != nil {
		return err
	}
	if err := at.replaceable(folder); err != nil {
		return err
	}
	f.detach(at)
	return nil
}

// replaceable says whether what is at a place can give way, to a folder or not.
func (at place) replaceable(byFolder bool) error {
	isFolder := at.node != nil && at.node.kind == Directory
	switch {
	case isFolder && !byFolder:
		return ErrIsDirectory
	case at.name == "":
		return ErrInvalid
	case at.dir.readOnly:
		return ErrReadOnly
	case at.dir.removed:
		return ErrNotFound
	case at.node == nil && (byFolder || !at.folder):
		return nil
	case at.node == nil, byFolder && !isFolder:
		return ErrNotDirectory
	case len(at.node.children) > 0:
		return ErrNotEmpty
	}
	return nil
}

func (f *FS) detach(at place) {
	delete(at.dir.children, at.name)
	at.dir.modified = time.Now()
	at.node.removed, at.node.parent = true, nil
	f.release(at.node)
}

// release gives a node's quota back once nothing can reach it.
func (f *FS) release(n *Node) {
	if n.own && n.removed && n.opened == 0 {
		f.free.Nodes++
		f.free.Bytes += int64(len(n.data))
		n.own, n.data = false, nil
	}
}

// Rename moves a node, replacing what is at the new name.
func (f *FS) Rename(fromDir *Node, fromName string, toDir *Node, toName string) error {
	from, err := f.existing(fromDir, fromName, false)
	if err != nil {
		return err
	}
	to, err := f.resolve(toDir, toName, false)
	switch {
	case err != nil:
		return err
	case from.name == "", to.name == "":
		return ErrInvalid
	case from.dir.readOnly:
		return ErrReadOnly
	case from.node == to.node:
		return nil
	}
	for above := to.dir; above != nil; above = above.parent {
		if above == from.node {
			return ErrInvalid
		}
	}
	if err := to.replaceable(from.node.kind == Directory); err != nil {
		return err
	}
	// Under a new name an input is a new file, which the host will be sent.
	if err := f.adoptAll(from.node); err != nil {
		return err
	}
	if to.node != nil {
		f.detach(to)
	}
	delete(from.dir.children, from.name)
	to.dir.attach(strings.Clone(to.name), from.node)
	from.dir.modified, to.dir.modified = time.Now(), time.Now()
	return nil
}

// adoptAll copies every input at or beneath n, or none if they do not all fit.
func (f *FS) adoptAll(n *Node) error {
	var inputs []*Node
	var need Quota
	for pending := []*Node{n}; len(pending) > 0; {
		n, pending = pending[0], slices.AppendSeq(pending[1:], maps.Values(pending[0].children))
		if n.kind == Regular && !n.own {
			inputs = append(inputs, n)
			need = Quota{need.Bytes + n.size, need.Nodes + 1}
		}
	}
	if need.Bytes > f.free.Bytes || need.Nodes > f.free.Nodes {
		return ErrNoSpace
	}
	for _, input := range inputs {
		if err := f.adopt(input, input.size); err != nil {
			return err
		}
	}
	return nil
}

// SetTimes changes a node's times. A zero time leaves that one as it is.
func (n *Node) SetTimes(accessed, modified time.Time) error {
	if n.readOnly {
		return ErrReadOnly
	}
	if !accessed.IsZero() {
		n.accessed = accessed
	}
	if !modified.IsZero() {
		n.modified = modified
	}
	return nil
}

// An Entry is a name in a folder.
type Entry struct {
	Name  string
	Kind  Kind
	Inode uint64
}

// Entries lists a folder in order of name.
func (n *Node) Entries() ([]Entry, error) {
	if n.kind != Directory {
		return nil, ErrNotDirectory
	}
	entries := make([]Entry, 0, len(n.children))
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		entries = append(entries, Entry{name, n.children[name].kind, n.children[name].inode})
	}
	return entries, nil
}
