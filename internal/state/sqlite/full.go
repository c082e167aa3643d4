package sqlite

import (
	"errors"
	"fmt"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/mayfly-sandbox/mayfly/store"
)

// noteFull makes an error a [store.ErrFull] if that is what it means. Whatever writes defers it.
func noteFull(err *error) {
	own, ok := errors.AsType[*sqlite.Error](*err)
	if ok && (own.Code() == codes.SQLITE_FULL || own.Code() == codes.SQLITE_IOERR_SHMSIZE) || errors.Is(*err, syscall.ENOSPC) || errors.Is(*err, syscall.EDQUOT) {
		*err = fmt.Errorf("%w: %w", store.ErrFull, *err)
	}
}
