package uploads

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// The reasons for which a file is refused.
var (
	ErrName     = errors.New(`the name of a file must be a relative path with no "..", such as "sales.csv"`)
	ErrTooLarge = errors.New("the file is too large")
	ErrQuota    = errors.New("the quota is used up")
)

// A LimitError is [ErrTooLarge] or [ErrQuota], with the limit that a file would pass.
type LimitError struct {
	Setting string
	Limit   int64
	cause   error
}

func (e *LimitError) Error() string { return e.cause.Error() }
func (e *LimitError) Unwrap() error { return e.cause }

// The longest name of a file, and the longest part of one between slashes.
const (
	maxNameBytes     = 1024
	maxNamePartBytes = 255
)

// An Intake stores files within its limits. It is safe for concurrent use.
type Intake struct {
	Store      store.Store
	Retention  time.Duration
	FileBytes  int64
	QuotaBytes int64
	QuotaFiles int

	mutex   sync.Mutex
	pending map[string]int64 // bytes of the uploads in progress, by account

	// An account's commits take turns. There are many locks, so that an account with many files holds up few others.
	commitLocks [64]sync.Mutex
}

// A usage is what an account's files take of its quota.
type usage struct {
	bytes int64
	files int
}

func validName(name string) bool {
	if name == "." || !fs.ValidPath(name) || len(name) > maxNameBytes {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxNamePartBytes {
			return false
		}
	}
	return !strings.ContainsFunc(name, unicode.IsControl)
}

// Add stores a user's file, whole or not at all. It counts against the quota of the account, which is that user or
// one above it. The size only lets a file be refused before it is read, and is negative if it is not known.
func (in *Intake) Add(ctx context.Context, account, user, name string, size int64, content io.Reader) (*Upload, error) {
	if !validName(name) {
		return nil, ErrName
	}
	used, err := in.usage(ctx, account)
	if err != nil {
		return nil, err
	}
	expected := usage{bytes: used.bytes + max(size, 0), files: used.files + 1}
	if err := in.checkLimits(size, expected); err != nil {
		return nil, err
	}

	upload := Upload{ID: idPrefix + strings.ToLower(rand.Text()), Name: name, User: user}
	limiter := &limiter{intake: in, account: account, storedBytes: used.bytes}
	defer limiter.release()
	hash := sha256.New()
	upload.Size, err = in.Store.PutBlob(ctx, upload.ID, io.TeeReader(content, io.MultiWriter(limiter, hash)))
	if err != nil {
		return nil, err
	}
	upload.SHA256 = hex.EncodeToString(hash.Sum(nil))
	upload.Created = time.Now().UTC()
	upload.Expires = upload.Created.Add(in.Retention)

	if err := in.commit(ctx, account, upload); err != nil {
		return nil, errors.Join(err, in.undo(ctx, upload))
	}
	return &upload, nil
}

// commit writes the upload's document, and only then checks the quota, so that two processes cannot both take the
// last of it. After an error the caller must undo the upload.
func (in *Intake) commit(ctx context.Context, account string, upload Upload) error {
	lock := &in.commitLocks[crc32.ChecksumIEEE([]byte(account))%uint32(len(in.commitLocks))]
	lock.Lock()
	defer lock.Unlock()

	if err := documents.Put(ctx, in.Store, store.Files, upload.key(), &upload); err != nil {
		return err
	}
	used, err := in.usage(ctx, account)
	if err != nil {
		return err
	}
	// A client that has left would never learn the file's ID.
	return errors.Join(ctx.Err(), in.checkLimits(upload.Size, used))
}

// undo removes an upload whose commit failed, even if the caller has given up.
func (in *Intake) undo(ctx context.Context, upload Upload) error {
	err := remove(context.WithoutCancel(ctx), in.Store, upload)
	if errors.Is(err, store.ErrAway) {
		return store.ErrMidway // the file may be there
	}
	return err
}

func (in *Intake) usage(ctx context.Context, account string) (usage, error) {
	all, err := documents.LoadAll[Upload](ctx, in.Store, store.Files, account+"/")
	if err != nil {
		return usage{}, err
	}
	var used usage
	for _, upload := range all {
		if !upload.expired() {
			used.bytes += upload.Size
			used.files++
		}
	}
	return used, nil
}

// checkLimits checks the size of a file, and the usage of its account with the file counted in.
func (in *Intake) checkLimits(size int64, used usage) error {
	if size > in.FileBytes {
		cause := fmt.Errorf("%w: a run takes %s (limits.input_bytes)", ErrTooLarge, settings.Size(in.FileBytes))
		return &LimitError{Setting: "limits.input_bytes", Limit: in.FileBytes, cause: cause}
	}
	if used.bytes > in.QuotaBytes {
		quota := settings.Size(in.QuotaBytes)
		cause := fmt.Errorf("%w: it is %s (uploads.quota_bytes), so delete some files", ErrQuota, quota)
		return &LimitError{Setting: "uploads.quota_bytes", Limit: in.QuotaBytes, cause: cause}
	}
	if used.files > in.QuotaFiles {
		cause := fmt.Errorf("%w: it is %d files (uploads.quota_files), so delete some", ErrQuota, in.QuotaFiles)
		return &LimitError{Setting: "uploads.quota_files", Limit: int64(in.QuotaFiles), cause: cause}
	}
	return nil
}

// addPending changes the bytes of an account's uploads in progress, and returns their new total.
func (in *Intake) addPending(account string, bytes int64) int64 {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.pending == nil {
		in.pending = map[string]int64{}
	}
	total := in.pending[account] + bytes
	if total == 0 {
		delete(in.pending, account)
		return 0
	}
	in.pending[account] = total
	return total
}

// A limiter is written a copy of an upload's content. It fails as soon as the upload, together with the account's
// others in progress, passes a limit.
type limiter struct {
	intake      *Intake
	account     string
	storedBytes int64 // of the account, when the upload began
	size        int64 // of the upload so far
}

func (l *limiter) Write(p []byte) (int, error) {
	l.size += int64(len(p))
	pending := l.intake.addPending(l.account, int64(len(p)))
	return len(p), l.intake.checkLimits(l.size, usage{bytes: l.storedBytes + pending})
}

// release stops counting the upload as in progress.
func (l *limiter) release() {
	l.intake.addPending(l.account, -l.size)
}
