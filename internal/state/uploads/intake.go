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
	"slices"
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

// An Intake stores files within its limits. It is safe for concurrent use.
type Intake struct {
	Store      store.Store
	Retention  time.Duration
	FileBytes  int64
	QuotaBytes int64
	QuotaFiles int

	mutex    sync.Mutex
	arriving map[string]int64 // bytes on their way to disk, by account
	commits  [64]sync.Mutex   // by account, so that one with many files holds up few others
}

// Add stores a user's file, whole or not at all. It counts against the quota of the
// account, which is that user or one above it. The size is a forewarning, or negative.
func (in *Intake) Add(ctx context.Context, account, user, name string, size int64, content io.Reader) (*Upload, error) {
	longPart := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > 255 })
	if name == "." || !fs.ValidPath(name) || len(name) > 1024 || longPart || strings.ContainsFunc(name, unicode.IsControl) {
		return nil, ErrName
	}
	used, files, err := in.usage(ctx, account)
	if err != nil {
		return nil, err
	} else if err := in.check(size, used+max(size, 0), files+1); err != nil {
		return nil, err
	}
	u := Upload{ID: prefix + strings.ToLower(rand.Text()), Name: name, User: user}
	hash, counted := sha256.New(), &counter{Intake: in, account: account, used: used}
	defer func() { in.count(account, -counted.size) }()
	if u.Size, err = in.Store.PutBlob(ctx, u.ID, io.TeeReader(content, io.MultiWriter(counted, hash))); err != nil {
		return nil, err
	}
	u.SHA256, u.Created = hex.EncodeToString(hash.Sum(nil)), time.Now().UTC()
	u.Expires = u.Created.Add(in.Retention)
	if err := in.record(ctx, account, u); err != nil {
		undo := remove(context.WithoutCancel(ctx), in.Store, u)
		if errors.Is(undo, store.ErrAway) {
			undo = store.ErrMidway
		}
		return nil, errors.Join(err, undo)
	}
	return &u, nil
}

// record checks the quota after it writes, so that two processes cannot both take the
// last of it.
func (in *Intake) record(ctx context.Context, account string, u Upload) error {
	turn := &in.commits[crc32.ChecksumIEEE([]byte(account))%uint32(len(in.commits))]
	turn.Lock()
	defer turn.Unlock()
	if err := documents.Update(ctx, in.Store, store.Files, u.key(), func(*Upload) (*Upload, error) { return &u, nil }); err != nil {
		return err
	}
	used, files, err := in.usage(ctx, account)
	if err != nil {
		return err
	}
	return errors.Join(ctx.Err(), in.check(u.Size, used, files))
}

func (in *Intake) usage(ctx context.Context, account string) (bytes int64, files int, err error) {
	all, err := documents.LoadAll[Upload](ctx, in.Store, store.Files, account+"/")
	for _, u := range all {
		if !u.expired() {
			bytes, files = bytes+u.Size, files+1
		}
	}
	return bytes, files, err
}

func (in *Intake) check(size, total int64, files int) error {
	switch {
	case size > in.FileBytes:
		return fmt.Errorf("%w: a run takes %s (limits.input_bytes)", ErrTooLarge, settings.Size(in.FileBytes))
	case total > in.QuotaBytes:
		return fmt.Errorf("%w: it is %s (uploads.quota_bytes), so delete some files", ErrQuota, settings.Size(in.QuotaBytes))
	case files > in.QuotaFiles:
		return fmt.Errorf("%w: it is %d files (uploads.quota_files), so delete some", ErrQuota, in.QuotaFiles)
	}
	return nil
}

func (in *Intake) count(account string, bytes int64) (arriving int64) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if in.arriving == nil {
		in.arriving = map[string]int64{}
	}
	if in.arriving[account] += bytes; in.arriving[account] == 0 {
		delete(in.arriving, account)
	}
	return in.arriving[account]
}

// A counter stops an upload as soon as it, with those beside it, passes a limit.
type counter struct {
	*Intake
	account    string
	used, size int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	return len(p), c.check(c.size, c.used+c.count(c.account, int64(len(p))), 0)
}
