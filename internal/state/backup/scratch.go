package backup

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = ".mayfly-backup-"

	// scratchLock has a dot, so it is no blob's name.
	scratchLock = "owner.lock"
	// lockingTime is far longer than a process takes from making that file to locking it.
	lockingTime = time.Minute
)

// A scratch is a private folder for work in progress. If its process is killed, the next one to make a scratch in the
// same place removes it.
type scratch struct {
	path string // is absolute
	lock *flock.Flock
}

func newScratch(parent string) (*scratch, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return nil, err
	}
	s := &scratch{path: path, lock: flock.New(filepath.Join(path, scratchLock))}
	_, _ = s.lock.TryLock() // where there are no locks, no one else can take this one either
	return s, nil
}

func (s *scratch) remove() {
	_ = os.RemoveAll(s.path) // a later scratch removes what is left
	_ = s.lock.Close()
}

func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent) // a failure only loses space
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		lockPath := filepath.Join(path, scratchLock)
		info, err := os.Lstat(lockPath)
		if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) < lockingTime {
			continue
		}
		other := &scratch{path: path, lock: flock.New(lockPath, flock.SetFlag(os.O_RDWR))}
		if abandoned, _ := other.lock.TryLock(); abandoned {
			other.remove()
		}
	}
}
