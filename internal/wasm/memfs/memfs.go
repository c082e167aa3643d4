// Package memfs is a small POSIX-like file system in memory. No path or link in it
// can lead to the host, because nothing in it ever hands a name to the host.
//
// An FS serves one guest and is not safe for concurrent use. Trees made by
// [ReadOnly] are, and any number of file systems may mount them.
package memfs

import (
	"io"
	"io/fs"
	"strings"
	"time"
)

// An FS is one guest's file system.
type FS struct {
	root      *Node
	quota     Quota
	free      Quota
	lastInode uint64

	// BeforeGrowing, if set, is told of bytes that are within the quota and are about to be allocated. It may panic,
	// which leaves every file whole.
	BeforeGrowing func(bytes int64)
}

// New returns a file system with nothing in it but a read-only root.
func New(quota Quota) *FS {
	f := &FS{quota: quota, free: quota}
	f.root = f.newNode(Directory)
	f.root.readOnly = true
	return f
}

// UsedBytes returns how much of the quota is in use.
func (f *FS) UsedBytes() int64 { return f.quota.Bytes - f.free.Bytes }

// Root returns the top folder.
func (f *FS) Root() *Node { return f.root }

func (f *FS) newNode(kind Kind) *Node {
	f.lastInode++
	now := time.Now()
	n := &Node{kind: kind, inode: f.lastInode, accessed: now, modified: now}
	if kind == Directory {
		n.children = map[string]*Node{}
	}
	return n
}

// Mount puts a tree from [ReadOnly] in the root.
func (f *FS) Mount(name string, tree *Node) { f.root.children[name] = tree }

// AddFolder adds a folder that the guest can write in.
func (f *FS) AddFolder(name string) error { return f.add(name, f.newNode(Directory)) }

// AddStream adds a device, such as dev/null.
func (f *FS) AddStream(name string, stream io.ReadWriter) error {
	n := f.newNode(Stream)
	n.stream = stream
	n.readOnly = true
	return f.add(name, n)
}

// AddLink adds a symbolic link that the guest cannot change.
func (f *FS) AddLink(name, target string) error {
	n := f.newNode(Symlink)
	n.target = target
	n.size = int64(len(target))
	n.readOnly = true
	return f.add(name, n)
}

// AddInput adds a file that is read in place and takes no quota. The first change
// to it, or to its name, makes a private copy that does.
func (f *FS) AddInput(name string, content io.ReaderAt, size int64) error {
	n := f.newNode(Regular)
	n.source = content
	n.size = size
	return f.add(name, n)
}

// add makes missing folders on the way, as writable as the one they are in.
func (f *FS) add(name string, n *Node) error {
	if !fs.ValidPath(name) || name == "." {
		return ErrInvalid
	}
	parts := strings.Split(name, "/")
	base := parts[len(parts)-1]

	dir := f.root
	for _, part := range parts[:len(parts)-1] {
		if dir.children[part] == nil {
			folder := f.newNode(Directory)
			folder.readOnly = dir.readOnly
			dir.attachGiven(part, folder)
		}
		dir = dir.children[part]
		if dir.kind != Directory {
			return ErrNotDirectory
		}
	}
	if dir.children[base] != nil {
		return ErrExists
	}
	dir.attachGiven(base, n)
	return nil
}
