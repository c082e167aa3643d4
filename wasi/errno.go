package wasi

import (
	"errors"
	"strconv"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

// An errno is all that a guest learns of an error.
type errno uint16

func (e errno) Error() string { return "WASI errno " + strconv.Itoa(int(e)) }

const (
	errBadDescriptor errno = 8
	errInvalid       errno = 28
	errIO            errno = 29
	errTooManyFiles  errno = 33
	errNotSocket     errno = 57
	errNotSupported  errno = 58
)

var errnos = map[error]errno{
	memfs.ErrWrongMode:    errBadDescriptor,
	memfs.ErrExists:       20,
	memfs.ErrBadName:      25,
	memfs.ErrInvalid:      errInvalid,
	memfs.ErrIsDirectory:  31,
	memfs.ErrLoop:         32,
	memfs.ErrNameTooLong:  37,
	memfs.ErrNotFound:     44,
	memfs.ErrNoSpace:      51,
	memfs.ErrNotDirectory: 54,
	memfs.ErrNotEmpty:     55,
	memfs.ErrReadOnly:     69,
	memfs.ErrNotSeekable:  70,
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
