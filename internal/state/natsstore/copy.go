package natsstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/mayfly-sandbox/mayfly/store"
)

// Copied counts what a copy added to the cluster.
type Copied struct {
	Documents int
	Blobs     int
	Records   int

	// Clashes names the documents for which the cluster has another value, which it keeps.
	Clashes []string
}

// CopyFrom adds all that another store has and this one lacks, so after an interruption a second call carries on. It
// copies nothing before what that refers to.
func (s *Store) CopyFrom(ctx context.Context, from store.Store) (Copied, error) {
	c := &copier{from: from, to: s}
	err := c.copyAll(ctx)
	return c.copied, err
}

type copier struct {
	from   store.Store
	to     *Store
	copied Copied
}

func (c *copier) copyAll(ctx context.Context) error {
	if err := c.copyBlobs(ctx); err != nil {
		return err
	}
	for _, bucket := range store.Buckets {
		if err := c.copyBucket(ctx, bucket); err != nil {
			return err
		}
	}
	// A running server may have swept up a blob that waited long for its document.
	if err := c.copyBlobs(ctx); err != nil {
		return err
	}
	return c.copyRecords(ctx)
}

func (c *copier) copyBlobs(ctx context.Context) error {
	blobs, err := c.from.Blobs(ctx, "")
	if err != nil {
		return err
	}
	for _, b := range blobs {
		if err := c.copyBlob(ctx, b.Name); err != nil {
			return fmt.Errorf("the blob %s: %w", b.Name, err)
		}
	}
	return nil
}

func (c *copier) copyBlob(ctx context.Context, name string) error {
	_, err := c.to.findBlob(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return err // nil if the cluster has it already
	}
	path, err := c.from.Blob(ctx, name)
	if err != nil {
		return err
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := c.to.PutBlob(ctx, name, content); err != nil {
		return err
	}
	c.copied.Blobs++
	return nil
}

func (c *copier) copyBucket(ctx context.Context, bucket store.Bucket) error {
	listed, err := c.from.List(ctx, bucket, "")
	if err != nil {
		return err
	}
	// In reverse order of key, a notebook's states come before the head that refers to them.
	for _, document := range slices.Backward(listed) {
		if err := c.copyDocument(ctx, bucket, document); err != nil {
			return fmt.Errorf("%s %q: %w", bucket, document.Key, err)
		}
	}
	return nil
}

func (c *copier) copyDocument(ctx context.Context, bucket store.Bucket, document store.Document) error {
	err := c.to.Swap(ctx, bucket, store.Document{Key: document.Key, Value: document.Value})
	if err == nil {
		c.copied.Documents++
		return nil
	}
	if !errors.Is(err, store.ErrConflict) {
		return err
	}

	existing, err := c.to.Get(ctx, bucket, document.Key)
	if err != nil {
		return err
	}
	if !bytes.Equal(existing.Value, document.Value) {
		c.copied.Clashes = append(c.copied.Clashes, fmt.Sprintf("%s %q", bucket, document.Key))
	}
	return nil
}

func (c *copier) copyRecords(ctx context.Context) error {
	existing := map[string]bool{}
	for record, err := range c.to.Records(ctx, store.Filter{}) {
		if err != nil {
			return err
		}
		existing[record.ID] = true
	}

	var lines []byte
	for record, err := range c.from.Records(ctx, store.Filter{}) {
		if err != nil {
			return err
		}
		if existing[record.ID] {
			continue
		}
		line, err := encodeRecord(record)
		if err != nil {
			return err
		}
		if len(lines)+len(line) > chunkBytes {
			if err := c.writePage(ctx, lines); err != nil {
				return err
			}
			lines = nil
		}
		lines = append(lines, line...)
	}
	return c.writePage(ctx, lines)
}

func (c *copier) writePage(ctx context.Context, lines []byte) error {
	if len(lines) == 0 {
		return nil
	}
	if err := c.to.trail.writePage(ctx, lines); err != nil {
		return err
	}
	c.copied.Records += bytes.Count(lines, []byte("\n"))
	return nil
}
