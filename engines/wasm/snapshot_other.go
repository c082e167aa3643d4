//go:build !linux

package wasm

import (
	"errors"
	"io"
	"os"
)

// Without memfd, each run copies the snapshot.

type pageMap struct{}

func shareSnapshot(int, io.Reader) (*snapshot, error) { return nil, errCannotShare }
func mapSnapshot(SharedSnapshot) (*snapshot, error)   { return nil, errCannotShare }
func adoptCode(*os.File)                              {}

func (*snapshot) unshare() error        { return nil }
func (*snapshot) mapOver(*memory) error { return errors.ErrUnsupported }
func (*snapshot) wipe(*memory) bool     { return false }

func (s *snapshot) unsharedBytes(*memory) int { return s.size }
