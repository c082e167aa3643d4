package gvisor

import (
	"os"
	"path/filepath"
	"syscall"
)

// An engine holds a lock on a file for each of its containers. The kernel releases it when the
// process dies, so a file that is not locked shows that its container is abandoned. Where there can
// be no such file, a container is abandoned once it has expired.

func (e *Engine) locksDir() string { return filepath.Join(e.options.Dir, "containers") }

// lock returns nil if it cannot.
func (e *Engine) lock(name string) *os.File {
	if e.options.Dir == "" {
		return nil
	}
	if err := os.MkdirAll(e.locksDir(), 0o700); err != nil {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(e.locksDir(), name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil
	}

	// The file is empty until it is locked, so that no reaper takes it for abandoned in between.
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	if err == nil {
		err = file.Truncate(1)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		_ = file.Close()
		return nil
	}
	return file
}

// unlock leaves a container that is not gone to the reaper.
func (s *sandbox) unlock(gone bool) {
	if s.lock != nil {
		if gone {
			_ = os.Remove(s.lock.Name())
		}
		_ = s.lock.Close()
	}
	if !gone {
		notify(s.engine.unreaped)
	}
}

// notify wakes whatever waits on a channel that has a buffer of one. It never waits itself.
func notify(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

func (e *Engine) abandoned(name string) bool {
	if e.options.Dir == "" {
		return false
	}
	file, err := os.Open(filepath.Join(e.locksDir(), name))
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil
}
