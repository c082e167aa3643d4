package gvisor

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// An engine holds a lock on a file for each of its containers. The kernel lets go of it when
// the process dies, so a file that is not locked shows that its container is no one's.
// Where there can be no such file, a container is no one's once it has expired.

func (e *Engine) holdsDir() string { return filepath.Join(e.options.Dir, "containers") }

// hold returns nil if it cannot.
func (e *Engine) hold(name string) *os.File {
	if e.options.Dir == "" || os.MkdirAll(e.holdsDir(), 0o700) != nil {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(e.holdsDir(), name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil
	}
	// It is empty until it is locked.
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX) != nil || file.Truncate(1) != nil {
		_ = errors.Join(os.Remove(file.Name()), file.Close())
		return nil
	}
	return file
}

// letGo leaves a container that is not gone to the reaper.
func (c *box) letGo(gone bool) {
	if c.held != nil {
		if gone {
			_ = os.Remove(c.held.Name())
		}
		_ = c.held.Close()
	}
	if !gone {
		select {
		case c.engine.unreaped <- struct{}{}:
		default:
		}
	}
}

func (e *Engine) abandoned(name string) bool {
	if e.options.Dir == "" {
		return false
	}
	file, err := os.Open(filepath.Join(e.holdsDir(), name))
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Size() > 0 && syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil
}
