package memfs

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"io/fs"
	"iter"
	"path"
	"strings"
	"sync"
	"time"
)

// epoch is the date of every read-only file. It never changes, so what a snapshot
// has cached about a folder stays valid.
var epoch = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// A lister is a file system that can name all of its regular files faster than a walk would. It has no empty folder.
type lister interface {
	Sizes() iter.Seq2[string, int64]
}

// ReadOnly returns a tree with the folders and regular files of source. A file is
// loaded when it is first read, and then kept. The label sets its inode numbers
// apart from those of other trees.
func ReadOnly(label string, source fs.FS) (*Node, error) {
	tree := readOnlyTree{label: label, source: source, folders: map[string]*Node{}}
	if listed, ok := source.(lister); ok {
		for name, size := range listed.Sizes() {
			tree.addFile(name, size)
		}
		return tree.folder("."), nil
	}
	err := fs.WalkDir(source, ".", tree.addEntry)
	return tree.folder("."), err
}

// A readOnlyTree is one that is being made.
type readOnlyTree struct {
	label   string
	source  fs.FS
	folders map[string]*Node
}

func (t readOnlyTree) addEntry(name string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if entry.IsDir() {
		t.folder(name)
	}
	if !entry.Type().IsRegular() {
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	t.addFile(name, info.Size())
	return nil
}

func (t readOnlyTree) addFile(name string, size int64) {
	source := t.source
	n := t.add(name)
	n.size = size
	n.source = lazy(sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(source, name) }))
}

// folder returns the one with the name, which is made if need be.
func (t readOnlyTree) folder(name string) *Node {
	if n, ok := t.folders[name]; ok {
		return n
	}
	n := t.add(name)
	n.kind = Directory
	n.children = map[string]*Node{}
	t.folders[name] = n
	return n
}

func (t readOnlyTree) add(name string) *Node {
	n := &Node{readOnly: true, inode: fixedInode(t.label + "/" + name), accessed: epoch, modified: epoch}
	if name == "." {
		return n
	}
	parent, base := path.Split(name)
	t.folder(cmp.Or(strings.TrimSuffix(parent, "/"), ".")).attach(base, n)
	return n
}

// fixedInode depends only on the name, so that it is the same in every process that uses a snapshot.
// It is above the numbers that a file system gives its own nodes.
func fixedInode(name string) uint64 {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return 1<<32 | uint64(hash.Sum32())
}

// A lazy is a file's content, which is loaded when it is first read.
type lazy func() ([]byte, error)

func (load lazy) ReadAt(p []byte, offset int64) (int, error) {
	data, err := load()
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return bytes.NewReader(data).ReadAt(p, offset)
}
