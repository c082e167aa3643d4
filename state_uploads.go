package mayfly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
)

var (
	// ErrNoUpload means that the user has no file with the ID. It is the same for a file that never existed, has
	// expired, was deleted, or is someone else's.
	ErrNoUpload = uploads.ErrNotFound

	// ErrTooLarge means that a file is larger than limits.input_bytes, so that no run could take it.
	ErrTooLarge = uploads.ErrTooLarge

	// ErrQuota means that a file would take its account past uploads.quota_bytes or uploads.quota_files.
	ErrQuota = uploads.ErrQuota
)

// An UploadLimitError says which limit an upload would pass. It is also [ErrTooLarge] or [ErrQuota].
type UploadLimitError struct {
	Setting string // "limits.input_bytes", "uploads.quota_bytes" or "uploads.quota_files"
	Limit   int64  // the setting's value

	cause error
}

// Error names the limit and the remedy.
func (e *UploadLimitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("the upload would pass %s, which is %d", e.Setting, e.Limit)
	}
	return e.cause.Error()
}

// Unwrap returns the cause, in which [errors.Is] finds [ErrTooLarge] or [ErrQuota].
func (e *UploadLimitError) Unwrap() error { return e.cause }

// An Upload is a stored file. Its user's runs take it as an input by its ID, in [File.ID].
type Upload struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	User    string    `json:"user"`
	Size    int64     `json:"size"`
	SHA256  string    `json:"sha256"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"` // uploads.retention after it was created
}

// An UploadRequest is a file to store.
type UploadRequest struct {
	// Name is a relative path, such as "sales.csv". A run finds the file under it, unless it gives another.
	Name string

	// Content is read to its end. An error from it is returned, and nothing is stored.
	Content io.Reader

	// Size is the length of Content if that is known, so that a file past a limit is refused before it is read.
	// The limits hold whatever it says.
	Size int64

	// User owns the file, and nobody else can use it. Here and in the other methods for uploads, the default is
	// "local", as it is for [Request.User].
	User string

	// Account is the user whose quota the file counts against: User, which is the default, or a user above it, such
	// as "app" for "app/ana".
	Account string
}

// uploadOwner applies the default of [UploadRequest.User].
func uploadOwner(user string) string { return cmp.Or(user, LocalUser) }

func (r UploadRequest) check() error {
	if r.Content == nil {
		return errors.New("the upload has no content")
	}
	if err := names.Check("a user", r.User); err != nil {
		return err
	}
	// An account's usage is that of the users beneath it, so a file of any other user would never be counted.
	if !strings.HasPrefix(r.User+"/", r.Account+"/") {
		return fmt.Errorf("the account %.60q is neither the user %q nor above it", r.Account, r.User)
	}
	return nil
}

// Upload stores a file, whole or not at all. The error is an [*UploadLimitError] for a file past a limit, and
// [ErrInvalidRequest] for a bad name.
func (s *State) Upload(ctx context.Context, request UploadRequest) (Upload, error) {
	request.User = uploadOwner(request.User)
	request.Account = cmp.Or(request.Account, request.User)
	if err := request.check(); err != nil {
		return Upload{}, argumentError{err}
	}

	stored, err := s.intake.Add(ctx, request.Account, request.User, request.Name, request.Size, request.Content)
	if errors.Is(err, uploads.ErrName) {
		return Upload{}, argumentError{err}
	}
	if limit, ok := errors.AsType[*uploads.LimitError](err); ok {
		return Upload{}, &UploadLimitError{Setting: limit.Setting, Limit: limit.Limit, cause: err}
	}
	if err != nil {
		return Upload{}, err
	}
	return Upload(*stored), nil
}

// Uploads returns a user's own files, oldest first. Those of the users beneath are not among them.
func (s *State) Uploads(ctx context.Context, user string) ([]Upload, error) {
	stored, err := uploads.List(ctx, s.store, uploadOwner(user))
	if err != nil {
		return nil, err
	}
	all := make([]Upload, len(stored))
	for i, upload := range stored {
		all[i] = Upload(upload)
	}
	return all, nil
}

// StatUpload describes a user's file, or returns [ErrNoUpload]. It does not fetch the content.
func (s *State) StatUpload(ctx context.Context, user, id string) (Upload, error) {
	stored, err := uploads.Stat(ctx, s.store, uploadOwner(user), id)
	if err != nil {
		return Upload{}, err
	}
	return Upload(*stored), nil
}

// OpenUpload returns a user's file and its content, or [ErrNoUpload]. The content can be read until the caller closes
// it, even if the file is deleted meanwhile.
func (s *State) OpenUpload(ctx context.Context, user, id string) (Upload, io.ReadSeekCloser, error) {
	stored, content, err := uploads.Open(ctx, s.store, uploadOwner(user), id)
	if err != nil {
		return Upload{}, nil, err
	}
	return Upload(*stored), content, nil
}

// DeleteUpload removes a user's file, or returns [ErrNoUpload]. A run that is reading it keeps it to its end.
func (s *State) DeleteUpload(ctx context.Context, user, id string) error {
	return uploads.Delete(ctx, s.store, uploadOwner(user), id)
}

// SweepUploads frees the space of the files that have expired, and of those that a crash left half stored. An expired
// file cannot be used whether or not it has been swept. A program that takes uploads should sweep every minute or so.
func (s *State) SweepUploads(ctx context.Context) error {
	return uploads.Sweep(ctx, s.store)
}
