package natsstore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Copied counts what a copy added to the cluster.
type Copied struct {
	Documents, Blobs, Records int
	// Clashes are the documents that the cluster has another value for, and keeps.
	Clashes []string
}

// CopyFrom adds all that another store has and this one lacks, so after an
// interruption it carries on. Nothing that is copied refers to what is not yet.
func (s *Store) CopyFrom(ctx context.Context, from store.Store) (copied Copied, err error) {
	if err := s.copyBlobs(ctx, from, &copied); err != nil {
		return copied, err
	}
	for _, name := range store.Buckets {
		if err := s.copyBucket(ctx, from, name, &copied); err != nil {
			return copied, err
		}
	}
	// A running server may have swept up a blob that waited long for its document.
	if err := s.copyBlobs(ctx, from, &copied); err != nil {
		return copied, err
	}
	return copied, s.copyRecords(ctx, from, &copied)
}

func (s *Store) copyBlobs(ctx context.Context, from store.Store, copied *Copied) error {
	blobs, err := from.Blobs(ctx, "")
	if err != nil {
		return err
	}
	for _, b := range blobs {
		had, err := documents.Load[blob](ctx, s, index, b.Name)
		if err == nil && had == nil {
			if err = s.copyBlob(ctx, from, b.Name); err == nil {
				copied.Blobs++
			}
		}
		if err != nil {
			return fmt.Errorf("the blob %s: %w", b.Name, err)
		}
	}
	return nil
}

func (s *Store) copyBlob(ctx context.Context, from store.Store, name string) error {
	path, err := from.Blob(ctx, name)
	if err != nil {
		return err
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = s.PutBlob(ctx, name, content)
	return err
}

func (s *Store) copyBucket(ctx context.Context, from store.Store, name store.Bucket, copied *Copied) error {
	listed, err := from.List(ctx, name, "")
	if err != nil {
		return err
	}
	for _, d := range slices.Backward(listed) { // a notebook's states before its head
		d.Revision = 0
		if err = s.Swap(ctx, name, d); err == nil {
			copied.Documents++
		} else if errors.Is(err, store.ErrConflict) {
			var had store.Document
			if had, err = s.Get(ctx, name, d.Key); err == nil && !bytes.Equal(had.Value, d.Value) {
				copied.Clashes = append(copied.Clashes, fmt.Sprintf("%s %q", name, d.Key))
			}
		}
		if err != nil {
			return fmt.Errorf("%s %q: %w", name, d.Key, err)
		}
	}
	return nil
}

func (s *Store) copyRecords(ctx context.Context, from store.Store, copied *Copied) error {
	had := map[string]bool{}
	for record, err := range s.Records(ctx, store.Filter{}) {
		if err != nil {
			return err
		}
		had[record.ID] = true
	}
	var lines []byte
	flush := func() error {
		if len(lines) == 0 {
			return nil
		} else if err := s.trail.write(ctx, lines); err != nil {
			return err
		}
		copied.Records, lines = copied.Records+bytes.Count(lines, []byte("\n")), nil
		return nil
	}
	for record, err := range from.Records(ctx, store.Filter{}) {
		if err != nil {
			return err
		} else if had[record.ID] {
			continue
		}
		line, err := json.Marshal(record)
		if err == nil && len(lines)+len(line) >= chunk {
			err = flush()
		}
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return flush()
}
