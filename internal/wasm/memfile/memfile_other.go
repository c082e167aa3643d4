//go:build !linux

package memfile

import (
	"errors"
	"os"
)

func create(string) (*os.File, error) { return nil, errors.ErrUnsupported }

// Seal is only for Linux.
func Seal(*os.File) error { return errors.ErrUnsupported }

func forbidGrowth(*os.File) error { return errors.ErrUnsupported }
