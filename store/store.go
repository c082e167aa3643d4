// Package store says what it takes to keep mayfly's state. Bans and the like are
// documents in it, each kind with a package of its own.
package store

import (
	"context"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Store is safe for concurrent use, by several processes too. Once a call that
// writes has returned, no crash of a process can undo it.
type Store interface {
	// Append adds to the audit trail.
	Append(ctx context.Context, record Record) error
	// Records yields those that match, oldest first.
	Records(ctx context.Context, filter Filter) iter.Seq2[Record, error]

	// Get returns a document with no value and revision 0 if there is none.
	Get(ctx context.Context, bucket Bucket, key string) (Document, error)
	// Swap replaces the revision that the document names, or removes it if the value
	// is nil. It returns [ErrConflict] if that is no longer the current one.
	Swap(ctx context.Context, bucket Bucket, document Document) error
	// List returns the documents whose keys have the prefix, in order of key.
	List(ctx context.Context, bucket Bucket, prefix string) ([]Document, error)

	// PutBlob stores the content whole or not at all. A name is only ever given one content.
	PutBlob(ctx context.Context, name string, content io.Reader) (size int64, err error)
	// Blob returns the path of a file with the content, or an error that is [io/fs.ErrNotExist].
	Blob(ctx context.Context, name string) (path string, err error)
	// DeleteBlob does nothing if there is none.
	DeleteBlob(ctx context.Context, name string) error
	// Blobs lists those whose names have the prefix.
	Blobs(ctx context.Context, prefix string) ([]BlobInfo, error)

	Close() error
}

// ValidBlobName is true of letters, digits, hyphens and underscores.
var ValidBlobName = regexp.MustCompile(`^[\w-]{1,200}$`).MatchString

// BlobInfo describes a blob.
type BlobInfo struct {
	Name    string
	Size    int64
	Written time.Time
}

// ErrConflict means that someone else changed a document first.
var ErrConflict = errors.New("the document has changed")

// The errors of a store that is on other machines.
var (
	// ErrAway means that a call had no effect, and may work later.
	ErrAway = errors.New("the store is unavailable")
	// ErrMidway means that it is not known whether there was an effect. It overrides [ErrAway].
	ErrMidway = errors.New("the store went away before it had confirmed a write")
)

// A Bucket is a kind of document.
type Bucket string

// The buckets.
const (
	Bans      Bucket = "bans"
	Keys      Bucket = "keys"
	Files     Bucket = "files"
	Notebooks Bucket = "notebooks"
)

// Buckets are all of them.
var Buckets = []Bucket{Bans, Files, Notebooks, Keys}

// A Document is JSON under a key. No revision of a key is ever used twice.
type Document struct {
	Key      string
	Value    []byte
	Revision uint64
}

// RecordVersion is the version of a [Record]'s JSON.
const RecordVersion = 1

// A Record is the audit trail's account of one run.
type Record struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	User    string    `json:"user"`

	Notebook     string `json:"notebook,omitempty"`
	CodeSHA256   string `json:"code_sha256"`
	InputsSHA256 string `json:"inputs_sha256,omitempty"` // of the lines "SHA256  NAME", in order of name
	InputBytes   int64  `json:"input_bytes"`

	Verdict string `json:"verdict"` // "allowed", "denied", or "unread" if it did not get as far
	Rule    string `json:"rule,omitempty"`
	Engine  string `json:"engine"`
	Route   struct {
		Reason    string `json:"reason"`
		Escalated bool   `json:"escalated"`
	} `json:"route"`

	Status    string `json:"status"` // a result's, or "cancelled" or "fault" if there was none
	ExitCode  int    `json:"exit_code"`
	ErrorType string `json:"error_type,omitempty"`
	Usage     struct {
		WallMS          float64 `json:"wall_ms"`
		PeakMemoryBytes int64   `json:"peak_memory_bytes"`
	} `json:"usage"`
	Egress []engines.Egress `json:"egress,omitempty"`

	// Only if audit.content asks for them.
	Code  string `json:"code,omitempty"`
	Error string `json:"error,omitempty"`
}

// A Filter picks records. Its zero value picks all.
type Filter struct {
	ID, User, Status, Engine string
	Since                    time.Time
	Egress                   bool // only those with an attempt at the network
}

// Matches reports whether the record is picked. A user covers those beneath it.
func (f Filter) Matches(r Record) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	return is(f.ID, r.ID) && is(f.Status, r.Status) && is(f.Engine, r.Engine) && !r.Time.Before(f.Since) &&
		(is(f.User, r.User) || strings.HasPrefix(r.User, f.User+"/")) && (!f.Egress || len(r.Egress) > 0)
}
