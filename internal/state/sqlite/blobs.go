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

// abandonedAge is how long a half-written blob must have been left alone before its writer is taken for dead.
const abandonedAge = time.Hour

// blobPath returns where a blob is kept. Blobs are plain files, so that a run can read one in place.
func (s *Store) blobPath(name string) (string, error) {
	if !store.ValidBlobName(name) {
		return "", fs.ErrInvalid
	}
	dir, err := s.ensureBlobDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, name), nil
}

// ensureBlobDir returns the folder of the blobs. If making it fails, the next call tries again.
func (s *Store) ensureBlobDir() (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.blobDir != "" {
		return s.blobDir, nil
	}
	dir, err := s.makeBlobDir()
	if err != nil {
		return "", err
	}
	s.blobDir = dir
	return dir, nil
}

func (s *Store) makeBlobDir() (string, error) {
	if s.dir == "" {
		return os.MkdirTemp("", "mayfly-")
	}
	dir := filepath.Join(s.dir, BlobFolder)
	return dir, os.MkdirAll(dir, 0o700)
}

// PutBlob implements [store.Store].
func (s *Store) PutBlob(_ context.Context, name string, content io.Reader) (int64, error) {
	path, err := s.blobPath(name)
	if err != nil {
		return 0, markFull(err)
	}
	size, err := writeAtomically(path, content)
	return size, markFull(err)
}

func writeAtomically(path string, content io.Reader) (int64, error) {
	// The folder keeps others out. The mode lets a container's user read a link to the file.
	mode := renameio.WithStaticPermissions(0o444)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), mode)
	if err != nil {
		return 0, err
	}
	defer file.Cleanup() //nolint:errcheck // it does nothing after a replace

	size, err := io.Copy(file, content)
	if err != nil {
		return 0, err
	}
	return size, file.CloseAtomicallyReplace()
}

// Blob implements [store.Store].
func (s *Store) Blob(_ context.Context, name string) (string, error) {
	path, err := s.blobPath(name)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return path, nil
}

// DeleteBlob implements [store.Store].
func (s *Store) DeleteBlob(_ context.Context, name string) error {
	path, err := s.blobPath(name)
	if err != nil {
		return err
	}
	err = os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Blobs implements [store.Store]. On the way it removes the half-written files that killed writers have left.
func (s *Store) Blobs(_ context.Context, prefix string) ([]store.BlobInfo, error) {
	dir, err := s.ensureBlobDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	var blobs []store.BlobInfo
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") { // renameio is writing it, or was
			removeIfAbandoned(dir, entry)
			continue
		}
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		info, err := entry.Info()
		if err != nil { // it was deleted just now
			continue
		}
		blobs = append(blobs, store.BlobInfo{Name: entry.Name(), Size: info.Size(), Written: info.ModTime()})
	}
	return blobs, nil
}

func removeIfAbandoned(dir string, entry fs.DirEntry) {
	info, err := entry.Info()
	if err == nil && time.Since(info.ModTime()) > abandonedAge {
		_ = os.Remove(filepath.Join(dir, entry.Name())) // the next listing tries again
	}
}
