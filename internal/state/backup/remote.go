package backup

// A cluster's store cannot be held still. So it is copied to an embedded one a document at a time, each together with
// all that it refers to, and that copy is what is saved.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/store"
)

// maxAttempts is how often the copy of a document may be overtaken by a change to it.
const maxAttempts = 100

// An Opener opens a store that is on other machines. The store may keep local copies of its blobs in the folder.
type Opener func(cacheDir string) (store.Store, error)

// SaveRemote is [Save] for a cluster's store. The name is the cluster's.
func SaveRemote(ctx context.Context, name string, open Opener, file string, replace bool) (Info, error) {
	began := time.Now()
	out, err := newOutput(file, replace)
	if err != nil {
		return Info{}, err
	}
	defer out.work.remove()

	// The names have a dot, so that they are no blob's.
	from, err := open(filepath.Join(out.work.path, "cluster.cache"))
	if err != nil {
		return Info{}, err
	}
	defer from.Close()
	dir := filepath.Join(out.work.path, "cluster.store")
	to, err := sqlite.Open(ctx, dir, 0)
	if err != nil {
		return Info{}, err
	}

	c := &copier{from: from, to: to}
	if err := errors.Join(c.copyAll(ctx), to.Close()); err != nil {
		return Info{}, fmt.Errorf("copying the cluster's store: %w", err)
	}
	if c.copied == 0 {
		return Info{}, refusef("the cluster %q has nothing in its store: check cluster.name", name)
	}
	return save(ctx, dir, out, began)
}

type copier struct {
	from   store.Store
	to     *sqlite.Store
	copied int // documents and records
}

// copyAll takes the audit trail last, so that it has the runs of the steps that were copied.
func (c *copier) copyAll(ctx context.Context) error {
	for _, bucket := range store.Buckets {
		if err := c.copyBucket(ctx, bucket); err != nil {
			return err
		}
	}
	for record, err := range c.from.Records(ctx, store.Filter{}) {
		if err != nil {
			return err
		}
		if err := c.to.Append(ctx, record); err != nil {
			return err
		}
		c.copied++
	}
	return nil
}

// copyBucket goes in order of key. So a kernel is read after its notebook, and its count is not behind its steps.
func (c *copier) copyBucket(ctx context.Context, bucket store.Bucket) error {
	listed, err := c.from.List(ctx, bucket, "")
	if err != nil {
		return err
	}
	for _, document := range listed {
		if bucket == store.Notebooks && notebook.IsRecord(document.Key) {
			continue // it comes with its head
		}
		if err := c.copyDocument(ctx, bucket, document.Key); err != nil {
			return fmt.Errorf("%s %q: %w", bucket, document.Key, err)
		}
	}
	return nil
}

// copyDocument copies a document as it is now, with all that it refers to. If some of that is deleted meanwhile, the
// document has changed, and it is read again. Each attempt keeps what the earlier ones fetched, and so catches up.
func (c *copier) copyDocument(ctx context.Context, bucket store.Bucket, key string) error {
	m := &mirror{Store: c.from, documents: map[string]store.Document{}, blobs: map[string]string{}}
	document, err := c.from.Get(ctx, bucket, key)
	if err != nil {
		return err
	}
	for range maxAttempts {
		if document.Value == nil {
			return nil // it has been deleted
		}
		if m.fetch(ctx, bucket, document) {
			return c.keep(ctx, bucket, document, m)
		}

		current, err := c.from.Get(ctx, bucket, key)
		if err != nil {
			return err
		}
		if current.Revision != document.Revision {
			document = current
			continue
		}
		if m.failure != nil {
			return m.failure
		}
		// The store itself lacks something. The rest is worth having, and the backup's info will name the fault.
		return c.keep(ctx, bucket, document, m)
	}
	return cmp.Or(m.failure, errors.New("it changes faster than it can be copied: try again when it is less busy"))
}

// keep stores a document, and what the mirror's last attempt found for it.
func (c *copier) keep(ctx context.Context, bucket store.Bucket, document store.Document, m *mirror) error {
	for name := range m.neededBlobs {
		if err := c.to.LinkBlob(name, m.blobs[name]); err != nil {
			return err
		}
	}
	for key := range m.neededDocuments {
		if err := c.to.Swap(ctx, bucket, store.Document{Key: key, Value: m.documents[key].Value}); err != nil {
			return err
		}
	}
	c.copied++
	return c.to.Swap(ctx, bucket, store.Document{Key: document.Key, Value: document.Value})
}

// A mirror is a store that remembers what is read from it for one document. None of that ever changes.
type mirror struct {
	store.Store
	documents map[string]store.Document
	blobs     map[string]string // the paths in the store's cache, by name

	// These are of the last attempt.
	neededDocuments map[string]bool
	neededBlobs     map[string]bool
	failure         error // to read from the store, as opposed to finding nothing there
}

// fetch reads all that a document refers to, and reports whether it was all there.
func (m *mirror) fetch(ctx context.Context, bucket store.Bucket, document store.Document) (whole bool) {
	m.neededDocuments = map[string]bool{}
	m.neededBlobs = map[string]bool{}
	m.failure = nil

	var fault error
	switch {
	case bucket == store.Files:
		fault = uploads.Visit(ctx, m, document)
	case bucket == store.Notebooks && strings.HasPrefix(document.Key, notebook.HeadPrefix):
		_, fault = notebook.Visit(ctx, m, document)
	}
	return fault == nil
}

func (m *mirror) Get(ctx context.Context, bucket store.Bucket, key string) (store.Document, error) {
	if m.failure != nil {
		return store.Document{}, m.failure
	}
	document, known := m.documents[key]
	if !known {
		document, m.failure = m.Store.Get(ctx, bucket, key)
	}
	if m.failure != nil || document.Value == nil {
		return document, m.failure
	}
	m.documents[key] = document
	m.neededDocuments[key] = true
	return document, nil
}

func (m *mirror) Blob(ctx context.Context, name string) (string, error) {
	if m.failure != nil {
		return "", m.failure
	}
	if m.blobs[name] == "" {
		path, err := m.Store.Blob(ctx, name)
		if !errors.Is(err, fs.ErrNotExist) {
			m.failure = err
		}
		if err != nil {
			return "", err
		}
		m.blobs[name] = path
	}
	m.neededBlobs[name] = true
	return m.blobs[name], nil
}
