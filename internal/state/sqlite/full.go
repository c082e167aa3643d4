package sqlite

import (
	"errors"
	"fmt"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/mayfly-sandbox/mayfly/store"
)

// markFull makes an error a [store.ErrFull] if that is what it means. Every method that writes passes its error here.
func markFull(err error) error {
	if meansFull(err) {
		return fmt.Errorf("%w: %w", store.ErrFull, err)
	}
	return err
}

func meansFull(err error) bool {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return true
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	// The second code means that the index of the write-ahead log could not grow.
	return failure.Code() == codes.SQLITE_FULL || failure.Code() == codes.SQLITE_IOERR_SHMSIZE
}
