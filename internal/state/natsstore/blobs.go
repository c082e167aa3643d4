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

const (
	// An object that the index lacks after orphanAge will never be in it, because writing one is given up sooner.
	orphanAge  = 2 * time.Hour
	putTimeout = orphanAge / 2
)

// A blob is a document of the index. An object counts only once that document is written.
type blob struct {
	Name    string    `json:"name"`
	Object  string    `json:"object"`
	Size    int64     `json:"size"`
	SHA256  string    `json:"sha256"`
	Written time.Time `json:"written"`
}

// PutBlob implements [store.Store]. The content goes to the cache first, so that a slow client holds nothing of NATS,
// and the node that took a file need not fetch it.
func (s *Store) PutBlob(ctx context.Context, name string, content io.Reader) (int64, error) {
	if !store.ValidBlobName(name) {
		return 0, fs.ErrInvalid
	}
	local, err := s.cache.create()
	if err != nil {
		return 0, err
	}
	defer local.close()
	size, err := io.Copy(local, content)
	if err != nil {
		return 0, err
	}

	ctx, cancel := context.WithTimeout(ctx, putTimeout)
	defer cancel()
	b := blob{Name: name, Object: newObjectID(name), Size: size, SHA256: local.sum(), Written: time.Now().UTC()}
	if err := s.objects.put(ctx, b, io.NewSectionReader(local.file, 0, size)); err != nil {
		s.discard(ctx, b.Object)
		return 0, err
	}
	if err := s.addToIndex(ctx, b); err != nil {
		return 0, err
	}
	_ = local.keep() // the copy only saves time
	return size, nil
}

// addToIndex also succeeds if the blob is there already, because a name has only one content.
func (s *Store) addToIndex(ctx context.Context, b blob) error {
	value, err := documents.Encode(&b)
	if err != nil {
		return err
	}
	err = s.Swap(ctx, blobIndex, store.Document{Key: b.Name, Value: value})
	if !errors.Is(err, store.ErrConflict) {
		return err
	}

	existing, err := documents.Load[blob](ctx, s, blobIndex, b.Name)
	if err != nil {
		return err
	}
	if existing == nil {
		return fmt.Errorf("the blob %s was deleted as it was written", b.Name)
	}
	if existing.Object != b.Object {
		s.discard(ctx, b.Object)
	}
	return nil
}

// discard frees an object's space now if it can. Otherwise a sweep will.
func (s *Store) discard(ctx context.Context, object string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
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
	if !errors.Is(err, errMismatch) {
		return path, err
	}
	// The blob may have been deleted while it was fetched.
	if _, err := s.findBlob(ctx, name); err != nil {
		return "", err
	}
	return "", fmt.Errorf("the store's object %s is damaged: %w", b.Object, err)
}

func (s *Store) findBlob(ctx context.Context, name string) (*blob, error) {
	b, err := documents.Load[blob](ctx, s, blobIndex, name)
	if err != nil {
		return nil, err
	}
	if b == nil {
		return nil, fmt.Errorf("the blob %s: %w", name, fs.ErrNotExist)
	}
	return b, nil
}

// DeleteBlob implements [store.Store].
func (s *Store) DeleteBlob(ctx context.Context, name string) error {
	var deleted *blob
	err := documents.Update(ctx, s, blobIndex, name, func(b *blob) (*blob, error) {
		deleted = b
		return nil, nil
	})
	if err != nil {
		return err
	}
	if deleted != nil {
		s.discard(ctx, deleted.Object)
	}
	return nil
}

// Blobs implements [store.Store].
func (s *Store) Blobs(ctx context.Context, prefix string) ([]store.BlobInfo, error) {
	all, err := documents.LoadAll[blob](ctx, s, blobIndex, prefix)
	if err != nil {
		return nil, err
	}
	var blobs []store.BlobInfo
	for _, b := range all {
		blobs = append(blobs, store.BlobInfo{Name: b.Name, Size: b.Size, Written: b.Written})
	}
	return blobs, nil
}

// sweep removes the objects that are older than the age and not in the index.
func (s *Store) sweep(ctx context.Context, age time.Duration) error {
	ids, err := s.objects.all(ctx)
	if err != nil {
		return err
	}
	blobs, err := documents.LoadAll[blob](ctx, s, blobIndex, "")
	if err != nil {
		return err
	}
	indexed := map[string]bool{}
	for _, b := range blobs {
		indexed[b.Object] = true
	}

	for _, id := range ids {
		began, ours := objectTime(id)
		if !ours || indexed[id] || time.Since(began) <= age {
			continue
		}
		if err := s.objects.remove(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
