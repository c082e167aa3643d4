package memfs

import (
	"strings"
	"time"
)

// create makes a node at an empty place.
func (f *FS) create(at place, kind Kind) (*Node, error) {
	switch {
	case at.node != nil:
		return nil, ErrExists
	case at.dir.readOnly:
		return nil, ErrReadOnly
	case at.dir.removed, at.trailingSlash && kind != Directory:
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
	if err != nil {
		return err
	}
	_, err = f.create(at, Directory)
	return err
}

// Symlink makes a link. An absolute target starts from this file system's root.
func (f *FS) Symlink(target string, dir *Node, name string) error {
	if err := checkPath(target); err != nil {
		return err
	}
	at, err := f.resolve(dir, name, false)
	if err != nil {
		return err
	}
	n, err := f.create(at, Symlink)
	if err != nil {
		return err
	}
	n.target = target
	n.size = int64(len(target))
	return nil
}

// Remove removes an empty folder if folder is set, and anything else if it is not.
func (f *FS) Remove(dir *Node, name string, folder bool) error {
	at, err := f.existing(dir, name, false)
	if err != nil {
		return err
	}
	if err := at.checkReplaceable(folder); err != nil {
		return err
	}
	f.detach(at)
	return nil
}

// checkReplaceable says why what is at a place cannot give way to a folder, or to anything else.
func (at place) checkReplaceable(byFolder bool) error {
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
	case at.node == nil && (byFolder || !at.trailingSlash):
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
	at.node.removed = true
	at.node.parent = nil
	f.release(at.node)
}

// Rename moves a node, replacing what is at the new name.
func (f *FS) Rename(fromDir *Node, fromName string, toDir *Node, toName string) error {
	from, err := f.existing(fromDir, fromName, false)
	if err != nil {
		return err
	}
	to, err := f.resolve(toDir, toName, false)
	if err != nil {
		return err
	}
	if from.node == to.node && to.spelled != to.name { // The code is changing the spelling.
		to.name = to.spelled
		to.node = nil
	}

	switch {
	case from.name == "", to.name == "":
		return ErrInvalid
	case from.dir.readOnly:
		return ErrReadOnly
	case from.node == to.node:
		return nil
	case from.node.encloses(to.dir):
		return ErrInvalid
	}
	if err := to.checkReplaceable(from.node.kind == Directory); err != nil {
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
	now := time.Now()
	from.dir.modified = now
	to.dir.modified = now
	return nil
}
