package memfs

import (
	"errors"
	"io"
)

// Mode says how to open a file.
type Mode struct {
	Read      bool
	Write     bool
	Append    bool
	Create    bool
	Exclusive bool // with Create, fail if the name is taken
	Truncate  bool
	Directory bool // fail unless it is a folder
	Follow    bool // follow a link at the end of the path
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

	n := at.node
	changes := mode.Write || mode.Truncate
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

	// A read-only node may be shared with other guests, so nothing is counted in it.
	if !n.readOnly {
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

// checkPositioned checks an operation that needs a position in a regular file.
func (f *File) checkPositioned(allowed bool, offset int64) error {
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
	if err := f.checkPositioned(f.Mode.Write, size); err != nil {
		return err
	}
	return f.fs.resize(f.Node, size)
}

// Pread reads at an offset. Like read(2), it reports the end as 0 and no error.
func (f *File) Pread(p []byte, offset int64) (int, error) {
	if err := f.checkPositioned(f.Mode.Read, offset); err != nil {
		return 0, err
	}
	if offset >= f.size {
		return 0, nil
	}
	if f.source == nil {
		return copy(p, f.data[offset:]), nil
	}
	p = p[:min(int64(len(p)), f.size-offset)]
	n, err := f.source.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	return 0, err // An input that has shrunk is an error, and not a short file.
}

// Pwrite writes all of p at an offset, or none of it.
func (f *File) Pwrite(p []byte, offset int64) (int, error) {
	if err := f.checkPositioned(f.Mode.Write, offset); err != nil {
		return 0, err
	}
	if len(p) == 0 {
		return 0, nil
	}
	end := offset + int64(len(p))
	if end < 0 { // The sum has overflowed.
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
	if err := f.checkPositioned(true, offset); err != nil {
		return 0, err
	}
	f.offset = offset
	return offset, nil
}
