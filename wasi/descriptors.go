package wasi

import (
	"io"
	"math"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

const maxDescriptors = 1024 + 16 // every input of a default run at once

// Rights and flags, as WASI numbers them.
const (
	rightRead  = 1 << 1
	rightSeek  = 1 << 2
	rightTell  = 1 << 5
	rightWrite = 1 << 6
	rightList  = 1 << 14
	allRights  = 1<<29 - 1

	flagAppend = 1 << 0
)

// fileTypes gives a stream no type: as a character device that cannot seek, it
// would pass for a terminal.
var fileTypes = [...]byte{memfs.Stream: 0, memfs.Directory: 3, memfs.Regular: 4, memfs.Symlink: 7}

type descriptor struct {
	*memfs.File
	preopened bool
	listing   []memfs.Entry // of a folder, as it was when listing began
}

// descriptor is the open file that the argument i names.
func (c call) descriptor(i int) (*descriptor, error) {
	if fd := c.arg(i); fd < uint32(len(c.descriptors)) && c.descriptors[fd] != nil {
		return c.descriptors[fd], nil
	}
	return nil, errBadDescriptor
}

// with acts on the open file that the first argument names.
func (c call) with(do func(*descriptor) error) error {
	d, err := c.descriptor(0)
	if err != nil {
		return err
	}
	return do(d)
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

func (c call) checkOpen() error {
	_, err := c.descriptor(0)
	return err
}

func (c call) close() error {
	return c.with(func(d *descriptor) error {
		d.Close()
		c.descriptors[c.arg(0)] = nil
		return nil
	})
}

func (c call) renumber() error {
	return c.with(func(from *descriptor) error {
		to, err := c.descriptor(1)
		if err == nil && to != from {
			to.Close()
			c.descriptors[c.arg(1)], c.descriptors[c.arg(0)] = from, nil
		}
		return err
	})
}

func (c call) descriptorStat() error {
	return c.with(func(d *descriptor) error {
		kind, rights := d.Info().Kind, uint64(allRights)
		if !d.Mode.Read {
			rights &^= rightRead | rightList
		}
		if !d.Mode.Write {
			rights &^= rightWrite
		}
		if kind == memfs.Stream {
			rights &^= rightSeek | rightTell
		}
		stat := c.bytes(c.arg(1), 24)
		clear(stat)
		stat[0] = fileTypes[kind]
		if d.Mode.Append {
			stat[2] = flagAppend
		}
		le.PutUint64(stat[8:], rights)
		le.PutUint64(stat[16:], allRights)
		return nil
	})
}

func (c call) setFlags() error {
	return c.with(func(d *descriptor) error {
		d.Mode.Append = c.arg(1)&flagAppend != 0
		return nil
	})
}

func (c call) preopen() error {
	return c.with(func(d *descriptor) error {
		if !d.preopened {
			return errBadDescriptor
		}
		c.return64(1, uint64(len("/"))<<32)
		return nil
	})
}

func (c call) preopenName() error {
	return c.with(func(d *descriptor) error {
		if !d.preopened {
			return errBadDescriptor
		}
		copy(c.buffer(1), "/")
		return nil
	})
}

func (c call) truncate() error {
	return c.with(func(d *descriptor) error { return d.Truncate(int64(c.args[1])) })
}

func (c call) allocate() error {
	return c.with(func(d *descriptor) error {
		if c.args[1] > math.MaxInt64/2 || c.args[2] > math.MaxInt64/2 {
			return errInvalid
		}
		return d.Truncate(max(d.Info().Size, int64(c.args[1]+c.args[2])))
	})
}

func (c call) seek() error { return c.seekTo(int64(c.args[1]), int(c.arg(2)), 3) }
func (c call) tell() error { return c.seekTo(0, io.SeekCurrent, 1) }

func (c call) seekTo(offset int64, whence, result int) error {
	return c.with(func(d *descriptor) error {
		position, err := d.Seek(offset, whence)
		c.return64(result, uint64(position))
		return err
	})
}

// readFolder fills the buffer with entries, the last of which may be cut short.
func (c call) readFolder() error {
	return c.with(func(d *descriptor) (err error) {
		buffer, cookie := c.buffer(1), c.args[3]
		if cookie == 0 || d.listing == nil {
			if d.listing, err = d.Entries(); err != nil {
				return err
			}
		}
		used := 0
		for ; cookie < uint64(len(d.listing)) && used < len(buffer); cookie++ {
			entry := d.listing[cookie]
			var header [24]byte
			le.PutUint64(header[0:], cookie+1)
			le.PutUint64(header[8:], entry.Inode)
			le.PutUint32(header[16:], uint32(len(entry.Name)))
			header[20] = fileTypes[entry.Kind]
			used += copy(buffer[used:], header[:])
			used += copy(buffer[used:], entry.Name)
		}
		c.return32(4, uint32(used))
		return nil
	})
}
