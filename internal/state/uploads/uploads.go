// Package uploads keeps the files that users send once and use many times. Each is a
// blob, and a document that says whose it is.
package uploads

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	idPrefix = "file-"

	// orphanAge is far longer than a blob ever waits for its document.
	orphanAge = time.Hour
)

// An Upload is a stored file.
type Upload struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	User    string    `json:"user"`
	Size    int64     `json:"size"`
	SHA256  string    `json:"sha256"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

func (u Upload) key() string   { return u.User + "/" + u.ID }
func (u Upload) expired() bool { return !time.Now().Before(u.Expires) }

// ErrNotFound is the same for a file that never was, has gone, or is someone else's.
var ErrNotFound = errors.New("there is no such file")

// validID keeps slashes out of an ID, which would otherwise reach the files of a user beneath.
var validID = regexp.MustCompile(`^` + idPrefix + `[a-z0-9]+$`).MatchString

func missing(id string) error {
	return fmt.Errorf("%w: %.60q has expired, was deleted, or was never uploaded by this user", ErrNotFound, id)
}

// Stat returns a user's file without its content, which a cluster would have to fetch.
func Stat(ctx context.Context, s store.Store, user, id string) (*Upload, error) {
	if !validID(id) {
		return nil, missing(id)
	}
	upload, err := documents.Load[Upload](ctx, s, store.Files, Upload{User: user, ID: id}.key())
	if err != nil {
		return nil, err
	}
	if upload == nil || upload.expired() {
		return nil, missing(id)
	}
	return upload, nil
}

// Find returns a user's file, and the path of its content.
func Find(ctx context.Context, s store.Store, user, id string) (*Upload, string, error) {
	upload, err := Stat(ctx, s, user, id)
	if err != nil {
		return nil, "", err
	}
	path, err := s.Blob(ctx, id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", missing(id)
	}
	if err != nil {
		return nil, "", err
	}
	return upload, path, nil
}

// Open returns a user's file and its content, which the caller must close.
func Open(ctx context.Context, s store.Store, user, id string) (*Upload, *os.File, error) {
	upload, path, err := Find(ctx, s, user, id)
	if err != nil {
		return nil, nil, err
	}
	content, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // it was deleted just now
		return nil, nil, missing(id)
	}
	if err != nil {
		return nil, nil, err
	}
	return upload, content, nil
}

// List returns a user's own files, oldest first.
func List(ctx context.Context, s store.Store, user string) ([]Upload, error) {
	all, err := documents.LoadAll[Upload](ctx, s, store.Files, user+"/"+idPrefix)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(u Upload) bool { return u.User != user || u.expired() })
	slices.SortStableFunc(all, func(a, b Upload) int { return a.Created.Compare(b.Created) })
	return all, nil
}

// Delete removes a user's file. A run that has it open keeps it to the end.
func Delete(ctx context.Context, s store.Store, user, id string) error {
	upload, err := Stat(ctx, s, user, id)
	if err != nil {
		return err
	}
	return remove(ctx, s, *upload)
}

func remove(ctx context.Context, s store.Store, u Upload) error {
	if err := documents.Delete(ctx, s, store.Files, u.key()); err != nil {
		return err
	}
	err := s.DeleteBlob(ctx, u.ID)
	if errors.Is(err, store.ErrAway) {
		return nil // the file is gone, and a sweep will free its space
	}
	return err
}

// Sweep removes the files that have expired, and blobs that a crash left with no document.
func Sweep(ctx context.Context, s store.Store) error {
	blobs, err := s.Blobs(ctx, idPrefix)
	if err != nil {
		return err
	}
	all, err := documents.LoadAll[Upload](ctx, s, store.Files, "")
	if err != nil {
		return err
	}

	var failures []error
	hasDocument := map[string]bool{}
	for _, u := range all {
		hasDocument[u.ID] = true
		if u.expired() {
			failures = append(failures, remove(ctx, s, u))
		}
	}
	for _, blob := range blobs {
		if !hasDocument[blob.Name] && time.Since(blob.Written) > orphanAge {
			failures = append(failures, s.DeleteBlob(ctx, blob.Name))
		}
	}
	return errors.Join(failures...)
}
