package wasi

import "github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"

// These flags are numbered by WASI.
const (
	lookupFollow = 1 << 0

	openCreate    = 1 << 0
	openDirectory = 1 << 1
	openExclusive = 1 << 2
	openTruncate  = 1 << 3
)

// open is path_open(dir, lookupFlags, path, size, flags, rights, inheritedRights, fileFlags, result).
func (c call) open(dir *descriptor) error {
	fd, err := c.freeDescriptor()
	if err != nil {
		return err
	}
	flags := c.arg(4)
	rights := c.args[5]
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
}

// makeFolder is path_create_directory(dir, path, size).
func (c call) makeFolder(dir *descriptor) error { return c.fs.Mkdir(dir.Node, c.path(1)) }

// removeFolder is path_remove_directory(dir, path, size).
func (c call) removeFolder(dir *descriptor) error { return c.fs.Remove(dir.Node, c.path(1), true) }

// unlink is path_unlink_file(dir, path, size).
func (c call) unlink(dir *descriptor) error { return c.fs.Remove(dir.Node, c.path(1), false) }

// rename is path_rename(fromDir, fromPath, size, toDir, toPath, size).
func (c call) rename(from *descriptor) error {
	to, err := c.descriptor(3)
	if err != nil {
		return err
	}
	return c.fs.Rename(from.Node, c.path(1), to.Node, c.path(4))
}

// symlink is path_symlink(target, size, dir, path, size).
func (c call) symlink() error {
	dir, err := c.descriptor(2)
	if err != nil {
		return err
	}
	return c.fs.Symlink(c.path(0), dir.Node, c.path(3))
}

// readLink is path_readlink(dir, path, size, buffer, size, result).
func (c call) readLink(dir *descriptor) error {
	target, err := c.fs.Readlink(dir.Node, c.path(1))
	copied := copy(c.buffer(3), target)
	c.return32(5, uint32(copied))
	return err
}
