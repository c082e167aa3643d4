package memfs

import (
	"io"
	"maps"
	"slices"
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

	children   map[string]*Node
	givenNames map[string]string // of the children that the host named, by composed spelling if that differs
	parent     *Node             // of a folder; nil at the top of a mounted tree

	target string        // of a link
	stream io.ReadWriter // of a stream

	size   int64
	source io.ReaderAt // a file's content, until it has data of its own
	data   []byte

	own     bool // made or changed by the guest, and so counted against the quota
	removed bool
	opened  int // how many open files refer to it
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
	return Info{
		Kind:     n.kind,
		Inode:    n.inode,
		Size:     n.size,
		Accessed: n.accessed,
		Modified: n.modified,
		Shared:   n.source != nil && !n.readOnly,
	}
}

func (n *Node) attach(name string, child *Node) {
	n.children[name] = child
	child.parent = n
}

// encloses reports whether a folder is n, or is somewhere beneath it.
func (n *Node) encloses(folder *Node) bool {
	for ; folder != nil; folder = folder.parent {
		if folder == n {
			return true
		}
	}
	return false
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
		child := n.children[name]
		entries = append(entries, Entry{Name: name, Kind: child.kind, Inode: child.inode})
	}
	return entries, nil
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
			if !child.changed(prefix+name+"/", visit) {
				complete = false
			}
		case child.kind == Regular && child.own:
			visit(prefix+name, child.data)
		}
	}
	return complete
}
