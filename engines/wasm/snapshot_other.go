//go:build !linux

package wasm

import "errors"

// Without memfd, each run copies the snapshot.

type pageMap struct{}

func (*snapshot) share()                {}
func (*snapshot) unshare() error        { return nil }
func (*snapshot) mapOver(*memory) error { return errors.ErrUnsupported }
func (*snapshot) wipe(*memory) bool     { return false }
