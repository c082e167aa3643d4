package backup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/store"
)

// A busyStore stands for a cluster's, in which something happens just before each of a notebook's blobs is read.
type busyStore struct {
	store.Store
	cacheDir string
	happen   func() error
}

func (b *busyStore) Close() error { return nil }

func (b *busyStore) Blob(ctx context.Context, name string) (string, error) {
	if strings.HasPrefix(name, "notebook-") {
		if err := b.happen(); err != nil {
			return "", err
		}
	}
	path, err := b.Store.Blob(ctx, name)
	if err != nil {
		return "", err
	}
	check(os.MkdirAll(b.cacheDir, 0o700))
	cached := filepath.Join(b.cacheDir, name)
	return cached, os.WriteFile(cached, must(os.ReadFile(path)), 0o600)
}

func saveBusy(t *testing.T, s store.Store, happen func() error) (file string, _ Info, _ error) {
	open := func(cacheDir string) (store.Store, error) {
		return &busyStore{Store: s, cacheDir: cacheDir, happen: happen}, nil
	}
	file = filepath.Join(t.TempDir(), "backup")
	info, err := SaveRemote(t.Context(), "test", open, file, false)
	return file, info, err
}

func TestACopyCatchesUpWithANotebook(t *testing.T) {
	s, _ := filledStore(t, "first")
	writeNote(t, s, "second")

	// The first three reads each come after as many steps as delete all that the notebook had.
	steps := 0
	file, info, err := saveBusy(t, s, func() error {
		for i := 0; i < 3 && steps < 9; i++ {
			steps++
			writeNote(t, s, fmt.Sprint("step ", steps))
		}
		return nil
	})
	check(err)
	if steps != 9 || len(info.Faults) > 0 || namesIn(filepath.Dir(file)) != "backup" {
		t.Errorf("after %d steps: %+v, beside %s", steps, info, namesIn(filepath.Dir(file)))
	}
	dir := t.TempDir()
	_, _, err = Restore(t.Context(), file, dir, false)
	check(err)
	expectContent(t, dir, contentOf(t, s))
}

func TestACopyThatCannotBeWholeFails(t *testing.T) {
	s, _ := filledStore(t, "first")
	file, _, err := saveBusy(t, s, func() error { return store.ErrAway })
	expectError(t, err, store.ErrAway, "ana")
	if left := namesIn(filepath.Dir(file)); left != "" {
		t.Errorf("it left %s", left)
	}

	// Each blob is gone by the time that it is read, and the notebook has moved on.
	steps := 0
	_, _, err = saveBusy(t, s, func() error {
		steps++
		writeNote(t, s, "first")
		return os.ErrNotExist
	})
	if !strings.Contains(fmt.Sprint(err), "faster than it can be copied") || steps != maxAttempts {
		t.Errorf("after %d steps: %v", steps, err)
	}

	_, info, err := saveBusy(t, s, func() error { return os.ErrNotExist })
	if err != nil || len(info.Faults) != 1 || info.Uploads != 1 {
		t.Errorf("for a blob that the store has lost: %+v, %v", info, err)
	}
	_, _, err = saveBusy(t, openStore(t, t.TempDir()), nil)
	expectError(t, err, ErrRefused, "check cluster.name")
}
