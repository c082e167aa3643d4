package sqlite

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/mayfly-sandbox/mayfly/store"
)

// Blobs are plain files, so that a run can read one in place.
func (s *Store) blobPath(name string) (string, error) {
	if !store.ValidBlobName(name) {
		return "", fs.ErrInvalid
	}
	dir, err := s.blobs()
	return filepath.Join(dir, name), err
}

// blobs returns their folder. If making it fails, the next call tries again.
func (s *Store) blobs() (dir string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.blobDir != "":
		return s.blobDir, nil
	case s.dir == "":
		dir, err = os.MkdirTemp("", "mayfly-")
	default:
		dir = filepath.Join(s.dir, "blobs")
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		s.blobDir = dir
	}
	return dir, err
}

// PutBlob implements [store.Store].
func (s *Store) PutBlob(_ context.Context, name string, content io.Reader) (size int64, err error) {
	defer noteFull(&err)
	path, err := s.blobPath(name)
	if err != nil {
		return 0, err
	}
	// The folder keeps others out. The mode lets a container's user read a link to the file.
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o444))
	if err != nil {
		return 0, err
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing after a replace
	if size, err = io.Copy(file, content); err != nil {
		return 0, err
	}
	return size, file.CloseAtomicallyReplace()
}

// Blob implements [store.Store].
func (s *Store) Blob(_ context.Context, name string) (string, error) {
	path, err := s.blobPath(name)
	if err == nil {
		_, err = os.Stat(path)
	}
	return path, err
}

// DeleteBlob implements [store.Store].
func (s *Store) DeleteBlob(_ context.Context, name string) error {
	path, err := s.blobPath(name)
	if err != nil {
		return err
	} else if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Blobs implements [store.Store]. On the way it clears what killed writers left.
func (s *Store) Blobs(_ context.Context, prefix string) (blobs []store.BlobInfo, err error) {
	dir, err := s.blobs()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		partial := strings.HasPrefix(entry.Name(), ".")
		if !partial && !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && !partial {
			blobs = append(blobs, store.BlobInfo{Name: entry.Name(), Size: info.Size(), Written: info.ModTime()})
		} else if err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return blobs, err
}
