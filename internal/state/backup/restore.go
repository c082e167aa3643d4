package backup

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Restore makes a backup the embedded store in a folder. It changes nothing there until it has checked all of the
// backup. A store with content is replaced only if replace is set, and is then kept in the folder that is returned.
func Restore(ctx context.Context, file, dir string, replace bool) (_ Info, keptIn string, _ error) {
	dir, err := storeFolder(dir)
	if err != nil {
		return Info{}, "", err
	}
	archive, err := openArchive(file)
	if err != nil {
		return Info{}, "", err
	}
	defer archive.Close()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Info{}, "", err
	}
	// Install checks this again. Checking now spares the operator a long wait for a refusal.
	if err := sqlite.CheckReplaceable(ctx, dir, replace); err != nil {
		return Info{}, "", markRefusal(err)
	}

	staged, err := newScratch(dir)
	if err != nil {
		return Info{}, "", err
	}
	defer staged.remove()
	info, err := unpack(ctx, archive, staged.path, false)
	if err != nil {
		return Info{}, "", err
	}
	keptIn, err = sqlite.Install(ctx, dir, staged.path, replace)
	if err != nil && keptIn != "" {
		return Info{}, "", fmt.Errorf("%w (the store as it was is in %s)", err, keptIn)
	}
	if err != nil {
		return Info{}, "", markRefusal(err)
	}
	return info, keptIn, nil
}

// markRefusal makes an error an [ErrRefused] if it says that a store is in use or has content.
func markRefusal(err error) error {
	if errors.Is(err, sqlite.ErrInUse) || errors.Is(err, sqlite.ErrNotEmpty) {
		return refusal{err}
	}
	return err
}

func openArchive(file string) (*os.File, error) {
	info, err := os.Stat(file)
	if err == nil && info.IsDir() {
		return nil, refusef("%s is a folder, and not a backup", file)
	}
	archive, err := os.Open(file)
	if err != nil {
		return nil, refusal{err}
	}
	return archive, nil
}

// Check does all the checks of [Restore] on a backup, and restores nothing.
func Check(ctx context.Context, file string) (Info, error) {
	info, work, err := unpackTemporarily(ctx, file, true)
	if err != nil {
		return Info{}, err
	}
	work.remove()
	return info, nil
}

// Use checks a backup, and lends it to a function as a store.
func Use(ctx context.Context, file string, use func(store.Store) error) (Info, error) {
	info, work, err := unpackTemporarily(ctx, file, false)
	if err != nil {
		return Info{}, err
	}
	defer work.remove()
	s, err := sqlite.Open(ctx, work.path, 0)
	if err != nil {
		return Info{}, err
	}
	defer s.Close()
	if err := use(s); err != nil {
		return Info{}, markRefusal(err)
	}
	return info, nil
}

// unpackTemporarily unpacks a backup to a scratch in the folder for temporary files. The caller removes it.
func unpackTemporarily(ctx context.Context, file string, skipBlobs bool) (Info, *scratch, error) {
	archive, err := openArchive(file)
	if err != nil {
		return Info{}, nil, err
	}
	defer archive.Close()
	work, err := newScratch(os.TempDir())
	if err != nil {
		return Info{}, nil, err
	}
	info, err := unpack(ctx, archive, work.path, skipBlobs)
	if err != nil {
		work.remove()
		return Info{}, nil, err
	}
	return info, work, nil
}
