package natsstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// inUse is longer than it takes a caller to open the path that it was given.
	inUse = 10 * time.Second
	// idleLife is how long a file stays unused, and so how long one outlives its deletion.
	idleLife = time.Hour
)

var (
	errMismatch = errors.New("its content does not have its hash")
	isSHA256    = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString
)

// A cache keeps contents as the files HASH/content, and processes can share it. The
// folder's time is that of the last use: touching the file would make it look changed.
type cache struct {
	dir   string
	limit int64

	added    atomic.Int64 // bytes since the last trim
	fetching sync.Map     // by hash, a channel that is closed when the fetch ends
}

// An arrival is content on its way in.
type arrival struct {
	cache *cache
	file  *os.File
	hash  hash.Hash
	size  int64
}

func (c *cache) path(sum string) string { return filepath.Join(c.dir, sum, "content") }

func (c *cache) begin() (*arrival, error) {
	err := os.MkdirAll(c.dir, 0o700)
	var file *os.File
	if err == nil {
		file, err = os.CreateTemp(c.dir, "partial-")
	}
	if err != nil {
		return nil, fmt.Errorf("the cache of files (runtime.dir): %v", err) //nolint:errorlint // no blob is missing
	}
	return &arrival{cache: c, file: file, hash: sha256.New()}, nil
}

func (a *arrival) Write(p []byte) (int, error) {
	n, err := a.file.Write(p)
	a.hash.Write(p[:n])
	a.size += int64(n)
	return n, err
}

func (a *arrival) sum() string { return hex.EncodeToString(a.hash.Sum(nil)) }

func (a *arrival) keep() error {
	c := a.cache
	path := c.path(a.sum())
	if err := errors.Join(a.file.Sync(), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	} else if err := os.Rename(a.file.Name(), path); err != nil {
		return err
	}
	if c.added.Add(a.size) > max(c.limit/16, 1<<20) {
		c.trim()
	}
	return nil
}

func (a *arrival) end() {
	_, _ = a.file.Close(), os.Remove(a.file.Name()) // it may have been kept
}

// get returns the path of a content. Of those who lack it at once, one fetches it.
func (c *cache) get(ctx context.Context, sum string, fetch func(io.Writer) error) (string, error) {
	if !isSHA256(sum) {
		return "", errMismatch
	}
	path := c.path(sum)
	for {
		_ = os.Chtimes(filepath.Dir(path), time.Time{}, time.Now())
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
		done := make(chan struct{})
		other, busy := c.fetching.LoadOrStore(sum, done)
		if !busy {
			err := c.fill(sum, fetch)
			c.fetching.Delete(sum)
			close(done)
			return path, err
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (c *cache) fill(sum string, fetch func(io.Writer) error) error {
	a, err := c.begin()
	if err != nil {
		return err
	}
	defer a.end()
	if err := fetch(a); err != nil {
		return err
	} else if a.sum() != sum {
		return errMismatch
	} else if err := a.keep(); err != nil {
		return fmt.Errorf("the cache of files (runtime.dir): %v", err) //nolint:errorlint // no blob is missing
	}
	return nil
}

// trim removes what is idle, and what was used longest ago until the rest fits. A run
// that has a file open keeps it to the end.
func (c *cache) trim() {
	c.added.Store(0)
	entries, _ := os.ReadDir(c.dir) // there may be none yet
	var uses []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			uses = append(uses, info)
		}
	}
	slices.SortFunc(uses, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, use := range uses {
		content, err := os.Stat(c.path(use.Name()))
		total += cmp.Or(content, use).Size()
		if idle := time.Since(use.ModTime()); idle > idleLife || err == nil && total > c.limit && idle > inUse {
			_ = os.RemoveAll(filepath.Join(c.dir, use.Name()))
		}
	}
}
