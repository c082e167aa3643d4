package wasi

import (
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

// Flags, as WASI numbers them.
const (
	lookupFollow = 1 << 0

	openCreate    = 1 << 0
	openDirectory = 1 << 1
	openExclusive = 1 << 2
	openTruncate  = 1 << 3

	timeGiven = 1 << 0 // shifted by two for the time of modification
	timeNow   = 1 << 1
)

// path is the text at the arguments i and i+1. It keeps enough of a long one for
// the file system to refuse it.
func (c call) path(i int) string {
	text := c.buffer(i)
	return string(text[:min(len(text), 8192)])
}

func (c call) open() error {
	return c.with(func(dir *descriptor) error {
		fd, err := c.freeDescriptor()
		if err != nil {
			return err
		}
		flags, rights := c.arg(4), c.args[5]
		file, err := c.fs.Open(dir.Node, c.path(2), memfs.Mode{
			Follow:    c.arg(1)&lookupFollow != 0,
			Create:    flags&openCreate != 0,
			Directory: flags&openDirectory != 0,
			Exclusive: flags&openExclusive != 0,
			Truncate:  flags&openTruncate != 0,
			Read:      rights&rightRead != 0,
			Write:     rights&rightWrite != 0,
			Append:    c.arg(7)&flagAppend != 0,
		})
		if err != nil {
			return err
		}
		c.descriptors[fd] = &descriptor{File: file}
		c.return32(8, uint32(fd))
		return nil
	})
}

func (c call) makeFolder() error {
	return c.with(func(dir *descriptor) error { return c.fs.Mkdir(dir.Node, c.path(1)) })
}

func (c call) removeFolder() error {
	return c.with(func(dir *descriptor) error { return c.fs.Remove(dir.Node, c.path(1), true) })
}

func (c call) unlink() error {
	return c.with(func(dir *descriptor) error { return c.fs.Remove(dir.Node, c.path(1), false) })
}

func (c call) rename() error {
	return c.with(func(from *descriptor) error {
		to, err := c.descriptor(3)
		if err != nil {
			return err
		}
		return c.fs.Rename(from.Node, c.path(1), to.Node, c.path(4))
	})
}

func (c call) symlink() error {
	dir, err := c.descriptor(2)
	if err != nil {
		return err
	}
	return c.fs.Symlink(c.path(0), dir.Node, c.path(3))
}

func (c call) readLink() error {
	return c.with(func(dir *descriptor) error {
		target, err := c.fs.Readlink(dir.Node, c.path(1))
		c.return32(5, uint32(copy(c.buffer(3), target)))
		return err
	})
}

// withPath acts on the node that the first four arguments name.
func (c call) withPath(do func(*memfs.Node) error) error {
	return c.with(func(dir *descriptor) error {
		node, err := c.fs.Lookup(dir.Node, c.path(2), c.arg(1)&lookupFollow != 0)
		if err != nil {
			return err
		}
		return do(node)
	})
}

func (c call) pathStat() error {
	return c.withPath(func(node *memfs.Node) error { return c.stat(node, 4) })
}

func (c call) fileStat() error {
	return c.with(func(d *descriptor) error { return c.stat(d.Node, 1) })
}

func (c call) stat(node *memfs.Node, result int) error {
	info := node.Info()
	const device = 1
	links := uint64(1)
	if info.Shared { // which tells the runner that the host can read it in its place
		links = 2
	}
	accessed, modified := uint64(c.timestamp(info.Accessed)), uint64(c.timestamp(info.Modified))
	stat := c.bytes(c.arg(result), 64)
	for i, field := range [...]uint64{
		device, info.Inode, uint64(fileTypes[info.Kind]), links, uint64(info.Size), accessed, modified, modified,
	} {
		le.PutUint64(stat[8*i:], field)
	}
	return nil
}

func (c call) setPathTimes() error {
	return c.withPath(func(node *memfs.Node) error { return c.setTimes(node, 4) })
}

func (c call) setFileTimes() error {
	return c.with(func(d *descriptor) error { return c.setTimes(d.Node, 1) })
}

// setTimes takes two times and their flags, from the argument i on.
func (c call) setTimes(node *memfs.Node, i int) error {
	choose := func(given uint64, flags uint32) time.Time {
		switch {
		case flags&timeNow != 0:
			return time.Now()
		case flags&timeGiven != 0:
			return time.Unix(0, int64(given))
		}
		return time.Time{}
	}
	return node.SetTimes(choose(c.args[i], c.arg(i+2)), choose(c.args[i+1], c.arg(i+2)>>2))
}
