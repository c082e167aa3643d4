package natsstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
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
	// inUseTime is longer than it takes a caller to open the path that it was given.
	inUseTime = 10 * time.Second
	// maxIdle is how long a file is kept unused, and so how long a copy can outlive its blob.
	maxIdle = time.Hour

	// The cache is trimmed each time that it has grown by this share of its limit, or by minTrimBytes if that is more.
	trimShare    = 16
	minTrimBytes = 1 << 20
)

var (
	errMismatch = errors.New("its content does not have its hash")
	isSHA256    = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString
)

// A fileCache keeps local copies of blobs, each as the file HASH/content. Processes can share it.
//
// The time of last use is that of the folder, because touching the file would make it look changed.
type fileCache struct {
	dir   string
	limit int64

	added    atomic.Int64 // bytes since the last trim
	fetching sync.Map     // by hash, a channel that is closed when the fetch ends
}

func (c *fileCache) path(sum string) string { return filepath.Join(c.dir, sum, "content") }

// cacheError does not wrap its cause, since a missing folder would then pass for a missing blob.
func cacheError(cause error) error {
	return errors.New("the cache of files (runtime.dir): " + cause.Error())
}

// A pendingFile is content on its way into the cache. It must be closed.
type pendingFile struct {
	cache *fileCache
	file  *os.File
	hash  hash.Hash
	size  int64
}

func (c *fileCache) create() (*pendingFile, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, cacheError(err)
	}
	file, err := os.CreateTemp(c.dir, "partial-")
	if err != nil {
		return nil, cacheError(err)
	}
	return &pendingFile{cache: c, file: file, hash: sha256.New()}, nil
}

func (p *pendingFile) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	p.hash.Write(data[:n])
	p.size += int64(n)
	return n, err
}

func (p *pendingFile) sum() string { return hex.EncodeToString(p.hash.Sum(nil)) }

// keep puts the content in the cache, under its hash.
func (p *pendingFile) keep() error {
	path := p.cache.path(p.sum())
	if err := p.file.Sync(); err != nil {
		return cacheError(err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return cacheError(err)
	}
	if err := os.Rename(p.file.Name(), path); err != nil {
		return cacheError(err)
	}

	added := p.cache.added.Add(p.size)
	if added > max(p.cache.limit/trimShare, minTrimBytes) {
		p.cache.trim()
	}
	return nil
}

func (p *pendingFile) close() {
	_ = p.file.Close()           // keep has synced what matters
	_ = os.Remove(p.file.Name()) // it is no longer there if it was kept
}

// get returns the path of the content with the hash. If several callers lack it at once, only one fetches it.
func (c *fileCache) get(ctx context.Context, sum string, fetch func(io.Writer) error) (string, error) {
	if !isSHA256(sum) {
		return "", errMismatch
	}
	path := c.path(sum)
	for {
		_ = os.Chtimes(filepath.Dir(path), time.Time{}, time.Now()) // it fails if there is no copy yet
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

func (c *fileCache) fill(sum string, fetch func(io.Writer) error) error {
	pending, err := c.create()
	if err != nil {
		return err
	}
	defer pending.close()
	if err := fetch(pending); err != nil {
		return err
	}
	if pending.sum() != sum {
		return errMismatch
	}
	return pending.keep()
}

// trim removes what is idle, and then what was used longest ago until the rest fits. A run that has a file open keeps
// it to the end.
func (c *fileCache) trim() {
	c.added.Store(0)
	var total int64
	for _, entry := range c.entriesByLastUse() {
		size := entry.Size() // of a pending file, which is removed only once it is idle
		content, err := os.Stat(c.path(entry.Name()))
		complete := err == nil
		if complete {
			size = content.Size()
		}
		total += size

		idle := time.Since(entry.ModTime())
		excess := complete && total > c.limit && idle > inUseTime
		if excess || idle > maxIdle {
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name())) // the next trim tries again
		}
	}
}

// entriesByLastUse lists the cache's folder, the most recently used first.
func (c *fileCache) entriesByLastUse() []os.FileInfo {
	entries, _ := os.ReadDir(c.dir) // there may be no folder yet
	var infos []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return infos
}
