package backup

// This file checks where a backup and a store may be, and puts a finished backup in its place.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
)

// storeFolder returns the absolute path of a store's folder, which need not exist.
//
// It refuses root another user's store. That user's server could not open the files that root made there, and could
// use links to aim root's writes at any folder.
func storeFolder(dir string) (string, error) {
	if dir == "" {
		return "", refusef("store.dir is empty, so the store is only in memory: set it to a folder")
	}
	dir, err := filepath.Abs(dir)
	if err != nil || os.Geteuid() != 0 {
		return dir, err
	}
	owner, found := ownerOf(os.Lstat(filepath.Join(dir, sqlite.DatabaseFile)))
	if !found {
		owner, _ = ownerOf(os.Stat(dir))
	}
	if owner != 0 {
		const problem = "the store in %s belongs to the user with ID %d: run this as that user, and not as root"
		return "", refusef(problem, dir, owner)
	}
	return dir, nil
}

func ownerOf(info fs.FileInfo, err error) (user uint32, found bool) {
	if err != nil {
		return 0, false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, false
	}
	return stat.Uid, true
}

// realFolder returns the absolute path, with no links in it, of the folder that a file is to be in.
func realFolder(file string) (string, error) {
	// Nothing is cleaned before the links are followed, because ".." after a link leaves the link's target.
	folder, _ := filepath.Split(file)
	if !filepath.IsAbs(folder) {
		current, err := os.Getwd()
		if err != nil {
			return "", err
		}
		folder = current + string(filepath.Separator) + folder
	}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", refusef("%s cannot be written: %w", file, err)
	}
	return folder, nil
}

// checkOutside refuses a file in the store's folder, which whatever destroys the store would take with it.
func checkOutside(file, dir string) error {
	folder, err := realFolder(file)
	if err != nil {
		return err
	}
	for {
		if sameFolder(folder, dir) || sameFolder(folder, filepath.Join(dir, sqlite.BlobFolder)) {
			return refusef("%s is inside the store, in %s: choose a place outside it", file, dir)
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			return nil
		}
		folder = parent
	}
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// An output is the place for a backup.
type output struct {
	path    string
	replace bool
	work    *scratch // is beside the path, and is the caller's to remove
}

func newOutput(file string, replace bool) (*output, error) {
	folder, err := realFolder(file)
	if err != nil {
		return nil, err
	}
	_, name := filepath.Split(file)
	out := &output{path: filepath.Join(folder, name), replace: replace}
	if err := out.checkFree(); err != nil {
		return nil, err
	}
	out.work, err = newScratch(folder)
	if err != nil {
		return nil, refusef("%s cannot be written: %w", file, err)
	}
	return out, nil
}

func (o *output) checkFree() error {
	info, err := os.Lstat(o.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return refusal{err}
	case !info.Mode().IsRegular():
		return refusef("%s is not an ordinary file: give the name of a new one", o.path)
	case !o.replace:
		return refusef("%s: %w", o.path, fs.ErrExist)
	}
	return nil
}

// publish gives a finished archive its name, in one step.
func (o *output) publish(archive string) error {
	// Unlike a rename, a link fails if someone has taken the name meanwhile. Not every file system has links.
	if os.Link(archive, o.path) != nil {
		if err := o.checkFree(); err != nil {
			return err
		}
		if err := os.Rename(archive, o.path); err != nil {
			return err
		}
	}
	return sqlite.SyncFolder(filepath.Dir(o.path))
}
