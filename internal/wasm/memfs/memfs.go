// Package memfs is a small POSIX-like file system in memory. No path or link in it
// can lead to the host, because nothing in it ever hands a name to the host.
//
// An FS serves one guest and is not safe for concurrent use. Trees made by
// [ReadOnly] are, and any number of file systems may mount them.
package memfs

import (
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// Kind is the type of a [Node].
type Kind uint8

// The kinds of node.
const (
	Regular Kind = iota
	Directory
	Symlink
	Stream
)

// A Node is a file, a folder, a link or a stream.
type Node struct {
	kind               Kind
	inode              uint64
	accessed, modified time.Time
	readOnly           bool // of a folder: its entries cannot change

	children map[string]*Node
	parent   *Node // of a folder; nil at the top of a mounted tree

	target string        // of a link
	stream io.ReadWriter // of a stream

	size   int64
	source io.ReaderAt // a file's content, until it has data of its own
	data   []byte

	own     bool // made or changed by the guest, and so counted against the quota
	removed bool
	opened  int
}

// Info is what stat reports.
type Info struct {
	Kind               Kind
	Inode              uint64
	Size               int64
	Accessed, Modified time.Time
	Shared             bool // it is an input, under its own name and as it was given
}

// Info describes the node.
func (n *Node) Info() Info {
	return Info{n.kind, n.inode, n.size, n.accessed, n.modified, n.source != nil && !n.readOnly}
}

// A Quota bounds what the guest writes. Bytes are logical sizes, so a hole counts.
type Quota struct {
	Bytes int64
	Nodes int
}

// An FS is one guest's file system.
type FS struct {
	root      *Node
	free      Quota
	lastInode uint64
}

// New returns a file system with nothing in it but a read-only root.
func New(quota Quota) *FS {
	f := &FS{free: quota}
	f.root = f.newNode(Directory)
	f.root.readOnly = true
	return f
}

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
	n.stream, n.readOnly = stream, true
	return f.add(name, n)
}

// AddInput adds a file that is read in place and takes no quota. The first change
// to it, or to its name, makes a private copy that does.
func (f *FS) AddInput(name string, content io.ReaderAt, size int64) error {
	n := f.newNode(Regular)
	n.source, n.size = content, size
	return f.add(name, n)
}

// add makes missing folders on the way, as writable as the one they are in.
func (f *FS) add(name string, n *Node) error {
	if !fs.ValidPath(name) || name == "." {
		return ErrInvalid
	}
	dir := f.root
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		if part == "." {
			break
		}
		next := dir.children[part]
		if next == nil {
			next = f.newNode(Directory)
			next.readOnly = dir.readOnly
			dir.attach(part, next)
		}
		if dir = next; dir.kind != Directory {
			return ErrNotDirectory
		}
	}
	if dir.children[path.Base(name)] != nil {
		return ErrExists
	}
	dir.attach(path.Base(name), n)
	return nil
}

func (n *Node) attach(name string, child *Node) {
	n.children[name] = child
	child.parent = n
}

// Changed calls visit for each regular file beneath the folder that the guest made
// or changed, in no particular order. It follows no link. It reports false if it
// left out a file whose name has grown past what a path may hold.
func (n *Node) Changed(visit func(name string, data []byte)) (complete bool) {
	return n.changed("", visit)
}

func (n *Node) changed(prefix string, visit func(string, []byte)) bool {
	complete := true
	for name, child := range n.children {
		switch {
		case len(prefix)+len(name) > maxPath:
			complete = false
		case child.kind == Directory:
			complete = child.changed(prefix+name+"/", visit) && complete
		case child.kind == Regular && child.own:
			visit(prefix+name, child.data)
		}
	}
	return complete
}
