package memfs

import "errors"

// Every error from this package is one of these, or comes from a reader or writer
// that the host supplied.
var (
	ErrNotFound     = errors.New("no such file or folder")
	ErrExists       = errors.New("the name is taken")
	ErrNotDirectory = errors.New("not a folder")
	ErrIsDirectory  = errors.New("is a folder")
	ErrNotEmpty     = errors.New("the folder is not empty")
	ErrReadOnly     = errors.New("read-only")
	ErrNoSpace      = errors.New("over quota")
	ErrNameTooLong  = errors.New("the name is too long")
	ErrBadName      = errors.New("the name is not UTF-8 text")
	ErrLoop         = errors.New("too many links")
	ErrInvalid      = errors.New("invalid argument")
	ErrWrongMode    = errors.New("not open for that")
	ErrNotSeekable  = errors.New("a stream has no position")
	ErrDamaged      = errors.New("a file of the image cannot be read")
)
