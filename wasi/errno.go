package wasi

import (
	"errors"
	"strconv"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

// An errno is all that a guest learns of an error.
type errno uint16

func (e errno) Error() string { return "WASI errno " + strconv.Itoa(int(e)) }

// These are numbered by WASI.
const (
	errBadDescriptor errno = 8
	errExists        errno = 20
	errBadName       errno = 25
	errInvalid       errno = 28
	errIO            errno = 29
	errIsDirectory   errno = 31
	errLoop          errno = 32
	errTooManyFiles  errno = 33
	errNameTooLong   errno = 37
	errNotFound      errno = 44
	errNoSpace       errno = 51
	errNotDirectory  errno = 54
	errNotEmpty      errno = 55
	errNotSocket     errno = 57
	errNotSupported  errno = 58
	errReadOnly      errno = 69
	errNotSeekable   errno = 70
)

var errnos = map[error]errno{
	memfs.ErrWrongMode:    errBadDescriptor,
	memfs.ErrExists:       errExists,
	memfs.ErrBadName:      errBadName,
	memfs.ErrInvalid:      errInvalid,
	memfs.ErrIsDirectory:  errIsDirectory,
	memfs.ErrLoop:         errLoop,
	memfs.ErrNameTooLong:  errNameTooLong,
	memfs.ErrNotFound:     errNotFound,
	memfs.ErrNoSpace:      errNoSpace,
	memfs.ErrNotDirectory: errNotDirectory,
	memfs.ErrNotEmpty:     errNotEmpty,
	memfs.ErrReadOnly:     errReadOnly,
	memfs.ErrNotSeekable:  errNotSeekable,
}

func toErrno(err error) errno {
	if err == nil {
		return 0
	}
	if e, ok := errors.AsType[errno](err); ok {
		return e
	}
	for cause, e := range errnos {
		if errors.Is(err, cause) {
			return e
		}
	}
	return errIO
}
