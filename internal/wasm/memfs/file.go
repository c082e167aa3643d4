package memfs

import (
	"errors"
	"io"
	"slices"
	"time"
)

// Mode says how to open a file.
type Mode struct {
	Read, Write, Append bool
	Create, Exclusive   bool
	Truncate            bool
	Directory           bool // fail unless it is a folder
	Follow              bool // follow a link at the end of the path
}

// A File is an open node with a position.
type File struct {
	*Node
	Mode   Mode
	fs     *FS
	offset int64
}

// Open opens the node at a path, which starts from dir unless it is absolute.
func (f *FS) Open(dir *Node, name string, mode Mode) (*File, error) {
	exclusive := mode.Create && mode.Exclusive
	at, err := f.resolve(dir, name, mode.Follow && !exclusive)
	if err != nil {
		return nil, err
	}
	n, changes := at.node, mode.Write || mode.Truncate
	switch {
	case n == nil && (!mode.Create || mode.Directory):
		err = ErrNotFound
	case n == nil, exclusive:
		n, err = f.create(at, Regular)
	case mode.Directory && n.kind != Directory:
		err = ErrNotDirectory
	case n.kind == Symlink:
		err = ErrLoop
	case n.kind == Directory && (changes || mode.Create):
		err = ErrIsDirectory
	case n.kind == Regular && changes && n.readOnly:
		err = ErrReadOnly
	case n.kind == Regular && mode.Truncate:
		err = f.resize(n, 0)
	}
	if err != nil {
		return nil, err
	}
	if !n.readOnly { // read-only nodes may be shared
		n.opened++
	}
	return &File{Node: n, Mode: mode, fs: f}, nil
}

// Close closes the file, which must not be used again.
func (f *File) Close() {
	if !f.readOnly {
		f.opened--
		f.fs.release(f.Node)
	}
}

// adopt gives an input a private copy of its first keep bytes.
func (f *FS) adopt(n *Node, keep int64) error {
	if n.own {
		return nil
	}
	if keep > f.free.Bytes || f.free.Nodes <= 0 {
		return ErrNoSpace
	}
	data := make([]byte, keep)
	if _, err := io.ReadFull(io.NewSectionReader(n.source, 0, keep), data); err != nil {
		return err
	}
	f.free = Quota{f.free.Bytes - keep, f.free.Nodes - 1}
	n.own, n.source, n.data, n.size = true, nil, data, keep
	return nil
}

func (f *FS) resize(n *Node, size int64) error {
	if size-int64(len(n.data)) > f.free.Bytes {
		return ErrNoSpace
	}
	if err := f.adopt(n, min(size, n.size)); err != nil {
		return err
	}
	f.free.Bytes -= size - n.size
	switch {
	case size >= n.size:
		n.data = append(n.data, make([]byte, size-n.size)...)
	case size < int64(cap(n.data)/2): // or the quota would not bound the host's memory
		n.data = slices.Clone(n.data[:size])
	default:
		n.data = n.data[:size]
	}
	n.size, n.modified = size, time.Now()
	return nil
}

// usable checks an operation that needs a position in a regular file.
func (f *File) usable(allowed bool, offset int64) error {
	switch {
	case f.kind == Stream:
		return ErrNotSeekable
	case f.kind == Directory:
		return ErrIsDirectory
	case !allowed:
		return ErrWrongMode
	case offset < 0:
		return ErrInvalid
	}
	return nil
}

// Truncate sets the file's size.
func (f *File) Truncate(size int64) error {
	if err := f.usable(f.Mode.Write, size); err != nil {
		return err
	}
	return f.fs.resize(f.Node, size)
}

// Pread reads at an offset. Like read(2), it reports the end as 0 and no error.
func (f *File) Pread(p []byte, offset int64) (int, error) {
	if err := f.usable(f.Mode.Read, offset); err != nil || offset >= f.size {
		return 0, err
	}
	if f.source == nil {
		return copy(p, f.data[offset:]), nil
	}
	p = p[:min(int64(len(p)), f.size-offset)]
	n, err := f.source.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	return 0, err // an input that shrank under us is an error, not a short file
}

// Pwrite writes all of p at an offset, or none of it.
func (f *File) Pwrite(p []byte, offset int64) (int, error) {
	if err := f.usable(f.Mode.Write, offset); err != nil || len(p) == 0 {
		return 0, err
	}
	end := offset + int64(len(p))
	if end < 0 {
		return 0, ErrNoSpace
	}
	if err := f.fs.resize(f.Node, max(end, f.size)); err != nil {
		return 0, err
	}
	return copy(f.data[offset:], p), nil
}

// Next reads at the position and moves it. It reports the end as Pread does.
func (f *File) Next(p []byte) (int, error) {
	if f.kind == Stream && f.Mode.Read {
		n, err := f.stream.Read(p)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return n, err
	}
	n, err := f.Pread(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// Write writes at the position, or at the end in append mode, and moves it.
func (f *File) Write(p []byte) (int, error) {
	if f.kind == Stream && f.Mode.Write {
		return f.stream.Write(p)
	}
	if f.Mode.Append {
		f.offset = f.size
	}
	n, err := f.Pwrite(p, f.offset)
	f.offset += int64(n)
	return n, err
}

// Seek moves the position.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += f.size
	default:
		return 0, ErrInvalid
	}
	if err := f.usable(true, offset); err != nil {
		return 0, err
	}
	f.offset = offset
	return offset, nil
}
