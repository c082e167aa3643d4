// Package store defines where mayfly keeps its state, so that a program can supply a [Store] of its own.
//
// A store holds three kinds of thing:
//
//   - The audit trail has a [Record] for each run, and is only appended to.
//   - A [Document] is a small JSON value under a key, such as a ban or the head of a notebook.
//   - A blob is the content of a file, such as an upload. It is written once and never changed.
//
// Documents and blobs are opaque to a store. To read or change what they mean, use mayfly.State.
//
// There are two stores to choose from: mayfly.OpenStore opens the embedded one, and package cluster gives the one in
// NATS. To write another, implement [Store] and run package storetest on it.
package store

import (
	"context"
	"io"
	"iter"
	"regexp"
	"time"
)

// A Store keeps the audit trail, documents and blobs. It is safe for concurrent use, by several processes too. Once a
// call that writes has returned, no crash of a process can undo it.
type Store interface {
	// Append adds a record to the audit trail.
	Append(ctx context.Context, record Record) error

	// Records yields the records that match the filter, oldest first. An error is the last thing that it yields.
	Records(ctx context.Context, filter Filter) iter.Seq2[Record, error]

	// Get returns the document under a key. If there is none, it returns a document with that key, no value and
	// revision 0, and no error.
	Get(ctx context.Context, bucket Bucket, key string) (Document, error)

	// Swap is a compare-and-swap. It stores the document's value, or removes the document if the value is nil. If the
	// document's revision is no longer the current one, it changes nothing and returns [ErrConflict].
	Swap(ctx context.Context, bucket Bucket, document Document) error

	// List returns the documents whose keys have the prefix, in order of key.
	List(ctx context.Context, bucket Bucket, prefix string) ([]Document, error)

	// PutBlob stores the content whole or not at all. The name passes [ValidBlobName]. It may be stored more than
	// once, but always with the same content.
	PutBlob(ctx context.Context, name string, content io.Reader) (size int64, err error)

	// Blob returns the path of a local file with the blob's content, so that a run can read it in place. If there is
	// no such blob, the error is [io/fs.ErrNotExist].
	Blob(ctx context.Context, name string) (path string, err error)

	// DeleteBlob removes a blob. It is no error if there is none.
	DeleteBlob(ctx context.Context, name string) error

	// Blobs lists the blobs whose names have the prefix.
	Blobs(ctx context.Context, prefix string) ([]BlobInfo, error)

	// Close frees what the store holds open.
	Close() error
}

// A Checker is a [Store] that can find out whether it has room. A full store still answers reads, so without this
// method a readiness probe cannot tell that every run would fail.
type Checker interface {
	// Check returns the error, such as [ErrFull], that appending an ordinary record would return now. It leaves the
	// audit trail as it was.
	Check(ctx context.Context) error
}

// A BackwardReader is a [Store] that can read its audit trail from the newest record on. Without this method, finding
// the latest runs means reading the whole trail.
type BackwardReader interface {
	// RecordsBefore yields the records that match the filter, newest first. An error is the last thing that it yields.
	// Unless the ID is empty, it starts after that run's record, and yields nothing if the filter's user has none.
	RecordsBefore(ctx context.Context, filter Filter, id string) iter.Seq2[Record, error]
}

// A Bucket is a kind of document. Each bucket has its own keys.
type Bucket string

// The buckets.
const (
	Bans      Bucket = "bans"
	Keys      Bucket = "keys"
	Files     Bucket = "files"
	Notebooks Bucket = "notebooks"
)

// Buckets lists every bucket.
var Buckets = []Bucket{Bans, Files, Notebooks, Keys}

// A Document is a JSON value under a key.
type Document struct {
	Key   string // any text; users choose parts of it
	Value []byte

	// Revision is chosen by the store at each write. No key ever has the same one twice, even after it was removed.
	Revision uint64
}

// ValidBlobName reports whether a name is 1 to 200 ASCII letters, digits, hyphens and underscores.
var ValidBlobName = regexp.MustCompile(`^[\w-]{1,200}$`).MatchString

// BlobInfo describes a blob.
type BlobInfo struct {
	Name    string
	Size    int64
	Written time.Time
}
