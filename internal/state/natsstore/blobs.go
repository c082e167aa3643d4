package natsstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// An object that the index lacks after orphanAge never will be in it: writing one is
// given up after half that.
const orphanAge = 2 * time.Hour

// A blob is a document of the index. Writing it is what makes an object count.
type blob struct {
	Name    string    `json:"name"`
	Object  string    `json:"object"`
	Size    int64     `json:"size"`
	SHA256  string    `json:"sha256"`
	Written time.Time `json:"written"`
}

// PutBlob implements [store.Store]. The content goes to the cache first, so that a slow
// client holds nothing of NATS, and the node that took a file need not fetch it.
func (s *Store) PutBlob(ctx context.Context, name string, content io.Reader) (size int64, err error) {
	if !store.ValidBlobName(name) {
		return 0, fs.ErrInvalid
	}
	local, err := s.cache.begin()
	if err != nil {
		return 0, err
	}
	defer local.end()
	if size, err = io.Copy(local, content); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, orphanAge/2)
	defer cancel()
	b := blob{Name: name, Object: newObjectID(name), Size: size, SHA256: local.sum(), Written: time.Now().UTC()}
	if err := s.objects.put(ctx, b, io.NewSectionReader(local.file, 0, size)); err != nil {
		s.discard(ctx, b.Object)
		return 0, err
	}
	entry := store.Document{Key: name}
	if entry.Value, err = documents.Encode(&b); err != nil {
		return 0, err
	}
	if err = s.Swap(ctx, index, entry); errors.Is(err, store.ErrConflict) { // a name has but one content
		var first *blob
		if first, err = documents.Load[blob](ctx, s, index, name); first != nil && first.Object != b.Object {
			s.discard(ctx, b.Object)
		} else if first == nil && err == nil {
			err = fmt.Errorf("the blob %s was deleted as it was written", name)
		}
	}
	if err != nil {
		return 0, err
	}
	_ = local.keep() // it only saves time
	return size, nil
}

// discard frees an object's room now if it can. Otherwise a sweep will.
func (s *Store) discard(ctx context.Context, object string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
	defer cancel()
	_ = s.objects.remove(ctx, object)
}

// Blob implements [store.Store]. The path stays good for some seconds at least.
func (s *Store) Blob(ctx context.Context, name string) (string, error) {
	b, err := s.findBlob(ctx, name)
	if err != nil {
		return "", err
	}
	path, err := s.cache.get(ctx, b.SHA256, func(w io.Writer) error { return s.objects.copyTo(ctx, w, b.Object) })
	if errors.Is(err, errMismatch) {
		if _, gone := s.findBlob(ctx, name); gone != nil {
			return "", gone
		}
		return "", fmt.Errorf("the store's object %s is damaged: %w", b.Object, err)
	}
	return path, err
}

func (s *Store) findBlob(ctx context.Context, name string) (*blob, error) {
	b, err := documents.Load[blob](ctx, s, index, name)
	if b == nil && err == nil {
		err = fmt.Errorf("the blob %s: %w", name, fs.ErrNotExist)
	}
	return b, err
}

// DeleteBlob implements [store.Store].
func (s *Store) DeleteBlob(ctx context.Context, name string) error {
	var gone *blob
	err := documents.Update(ctx, s, index, name, func(b *blob) (*blob, error) {
		gone = b
		return nil, nil
	})
	if err == nil && gone != nil {
		s.discard(ctx, gone.Object)
	}
	return err
}

// Blobs implements [store.Store].
func (s *Store) Blobs(ctx context.Context, prefix string) (blobs []store.BlobInfo, err error) {
	all, err := documents.LoadAll[blob](ctx, s, index, prefix)
	for _, b := range all {
		blobs = append(blobs, store.BlobInfo{Name: b.Name, Size: b.Size, Written: b.Written})
	}
	return blobs, err
}

// sweep removes the objects that are older than age and not in the index.
func (s *Store) sweep(ctx context.Context, age time.Duration) error {
	ids, err := s.objects.all(ctx)
	if err != nil {
		return err
	}
	blobs, err := documents.LoadAll[blob](ctx, s, index, "")
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, b := range blobs {
		wanted[b.Object] = true
	}
	for _, id := range ids {
		if begun, ours := objectTime(id); ours && !wanted[id] && time.Since(begun) > age {
			if err := s.objects.remove(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}
