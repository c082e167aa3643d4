//go:build !linux

package wasm

import (
	"errors"
	"os"
)

// Without memfd, each run copies the snapshot.

func sharable([]byte) *os.File { return nil }

func mapPrivately(*os.File, []byte) error { return errors.ErrUnsupported }
