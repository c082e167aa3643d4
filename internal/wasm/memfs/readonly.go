package memfs

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path"
	"sync"
	"time"
)

// epoch is the date of every read-only file. It never changes, so what a snapshot
// has cached about a folder stays valid.
var epoch = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// ReadOnly returns a tree with the folders and regular files of source. A file is
// loaded when it is first read, and then kept. The label sets its inode numbers
// apart from those of other trees.
func ReadOnly(label string, source fs.FS) (*Node, error) {
	folders := map[string]*Node{}
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		n := &Node{readOnly: true, inode: fixedInode(label + "/" + name), accessed: epoch, modified: epoch}
		switch {
		case entry.IsDir():
			n.kind = Directory
			n.children = map[string]*Node{}
			folders[name] = n
		case entry.Type().IsRegular():
			info, err := entry.Info()
			if err != nil {
				return err
			}
			n.size = info.Size()
			n.source = lazy(sync.OnceValues(func() ([]byte, error) { return fs.ReadFile(source, name) }))
		default:
			return nil
		}
		if name != "." {
			folders[path.Dir(name)].attach(entry.Name(), n)
		}
		return nil
	})
	return folders["."], err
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
