// Package memfile makes files in memory, which processes can share. Once one is sealed, none of them can change it.
package memfile

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Copy returns a sealed file with the content. If the system has no such files, the error is
// [errors.ErrUnsupported], and nothing has been read.
func Copy(name string, content io.Reader) (*os.File, error) {
	file, err := create(name)
	if err != nil {
		return nil, err
	}
	// The wrapper hides the file's ReadFrom, which would copy in small pieces.
	_, err = io.Copy(struct{ io.Writer }{file}, content)
	if err == nil {
		err = Seal(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Blank returns a file of zeros for another process to fill, which cannot make it any bigger.
func Blank(name string, size int64) (*os.File, error) {
	file, err := create(name)
	if err != nil {
		return nil, err
	}
	err = file.Truncate(size)
	if err == nil {
		err = forbidGrowth(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Map maps the whole of a file privately. The caller unmaps it.
func Map(file *os.File, protection int) ([]byte, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), 0, int(stat.Size), protection, unix.MAP_PRIVATE)
}
