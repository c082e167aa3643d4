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
		hash := fnv.New32a()
		hash.Write([]byte(label + "/" + name))
		n := &Node{readOnly: true, inode: 1<<32 | uint64(hash.Sum32()), accessed: epoch, modified: epoch}
		switch {
		case entry.IsDir():
			n.kind, n.children = Directory, map[string]*Node{}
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

type lazy func() ([]byte, error)

func (load lazy) ReadAt(p []byte, offset int64) (int, error) {
	data, err := load()
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return bytes.NewReader(data).ReadAt(p, offset)
}
