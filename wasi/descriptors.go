package wasi

import (
	"io"
	"math"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

// maxDescriptors lets a run with the default limits open all of its inputs at once.
const maxDescriptors = 1024 + 16

// These rights and flags are numbered by WASI.
const (
	rightRead  = 1 << 1
	rightSeek  = 1 << 2
	rightTell  = 1 << 5
	rightWrite = 1 << 6
	rightList  = 1 << 14
	allRights  = 1<<29 - 1

	flagAppend = 1 << 0
)

// These are the sizes of WASI's structures.
const (
	fdstatSize = 24
	direntSize = 24
)

// fileTypes gives a stream no type: as a character device that cannot seek, it
// would pass for a terminal.
var fileTypes = [...]byte{memfs.Stream: 0, memfs.Directory: 3, memfs.Regular: 4, memfs.Symlink: 7}

type descriptor struct {
	*memfs.File
	preopened bool
	listing   []memfs.Entry // of a folder, as it was when listing began
}

func (s *System) isOpen(fd uint32) bool {
	return fd < uint32(len(s.descriptors)) && s.descriptors[fd] != nil
}

// freeDescriptor returns the lowest number that is not in use.
func (s *System) freeDescriptor() (int, error) {
	if fd := slices.Index(s.descriptors, nil); fd >= 0 {
		return fd, nil
	}
	if len(s.descriptors) == maxDescriptors {
		return 0, errTooManyFiles
	}
	s.descriptors = append(s.descriptors, nil)
	return len(s.descriptors) - 1, nil
}

// checkOpen serves the functions that have nothing to do for a file in memory, such as fd_sync.
func (c call) checkOpen() error {
	_, err := c.descriptor(0)
	return err
}

// close is fd_close(fd).
func (c call) close(d *descriptor) error {
	d.Close()
	c.descriptors[c.arg(0)] = nil
	return nil
}

// renumber is fd_renumber(from, to).
func (c call) renumber(from *descriptor) error {
	to, err := c.descriptor(1)
	if err != nil {
		return err
	}
	if to != from {
		to.Close()
		c.descriptors[c.arg(1)] = from
		c.descriptors[c.arg(0)] = nil
	}
	return nil
}

// descriptorStat is fd_fdstat_get(fd, result).
func (c call) descriptorStat(d *descriptor) error {
	kind := d.Info().Kind
	rights := uint64(allRights)
	if !d.Mode.Read {
		rights &^= rightRead | rightList
	}
	if !d.Mode.Write {
		rights &^= rightWrite
	}
	if kind == memfs.Stream {
		rights &^= rightSeek | rightTell
	}

	stat := c.bytes(c.arg(1), fdstatSize)
	clear(stat)
	stat[0] = fileTypes[kind]
	if d.Mode.Append {
		stat[2] = flagAppend
	}
	le.PutUint64(stat[8:], rights)
	le.PutUint64(stat[16:], allRights) // These are for the files that are opened through it.
	return nil
}

// setFlags is fd_fdstat_set_flags(fd, flags).
func (c call) setFlags(d *descriptor) error {
	d.Mode.Append = c.arg(1)&flagAppend != 0
	return nil
}

// preopen is fd_prestat_get(fd, result). The result is a tag of zero, and the length of the folder's name.
func (c call) preopen(d *descriptor) error {
	if !d.preopened {
		return errBadDescriptor
	}
	c.return64(1, uint64(len(rootFolder))<<32)
	return nil
}

// preopenName is fd_prestat_dir_name(fd, buffer, size).
func (c call) preopenName(d *descriptor) error {
	if !d.preopened {
		return errBadDescriptor
	}
	copy(c.buffer(1), rootFolder)
	return nil
}

// truncate is fd_filestat_set_size(fd, size).
func (c call) truncate(d *descriptor) error { return d.Truncate(int64(c.args[1])) }

// allocate is fd_allocate(fd, offset, size).
func (c call) allocate(d *descriptor) error {
	offset := c.args[1]
	size := c.args[2]
	if offset > math.MaxInt64/2 || size > math.MaxInt64/2 {
		return errInvalid
	}
	return d.Truncate(max(d.Info().Size, int64(offset+size)))
}

// seek is fd_seek(fd, offset, whence, result).
func (c call) seek(d *descriptor) error {
	position, err := d.Seek(int64(c.args[1]), int(c.arg(2)))
	c.return64(3, uint64(position))
	return err
}

// tell is fd_tell(fd, result).
func (c call) tell(d *descriptor) error {
	position, err := d.Seek(0, io.SeekCurrent)
	c.return64(1, uint64(position))
	return err
}

// readFolder is fd_readdir(fd, buffer, size, first, result). It fills the buffer with entries, the last
// of which may be cut short.
func (c call) readFolder(d *descriptor) error {
	buffer := c.buffer(1)
	first := c.args[3]
	if first == 0 || d.listing == nil {
		listing, err := d.Entries()
		if err != nil {
			return err
		}
		d.listing = listing
	}

	used := 0
	for i := first; i < uint64(len(d.listing)) && used < len(buffer); i++ {
		entry := d.listing[i]
		var header [direntSize]byte
		le.PutUint64(header[0:], i+1) // The guest passes this back to go on from the next entry.
		le.PutUint64(header[8:], entry.Inode)
		le.PutUint32(header[16:], uint32(len(entry.Name)))
		header[20] = fileTypes[entry.Kind]
		used += copy(buffer[used:], header[:])
		used += copy(buffer[used:], entry.Name)
	}
	c.return32(4, uint32(used))
	return nil
}
