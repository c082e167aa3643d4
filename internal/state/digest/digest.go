// Package digest hashes inputs, and remembers the hashes of files that have not changed.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// settled is longer than any file system's clock stands still. A file changed more
// lately than that could change again and look the same.
const settled = 2 * time.Second

// A version is a file as it was at some time. No program can set the time of change.
type version struct {
	device, inode uint64
	size, changed int64
}

// A Cache is safe for concurrent use. Only whoever can name a host's file gains by it.
type Cache struct{ known *lru.Cache[version, string] }

// NewCache returns an empty cache.
func NewCache() *Cache {
	known, _ := lru.New[version, string](4096) // it fails only for a size below 1
	return &Cache{known}
}

func versionOf(input engines.Input) (v version, ok bool) {
	var stat unix.Stat_t
	if file, isFile := input.Content.(*os.File); !isFile || unix.Fstat(int(file.Fd()), &stat) != nil {
		return v, false
	}
	v = version{uint64(stat.Dev), stat.Ino, stat.Size, stat.Ctim.Nano()} //nolint:unconvert // it is narrower on macOS
	return v, v.size == input.Size && time.Since(time.Unix(0, v.changed)) > settled
}

// Of returns the SHA-256 of an input, in hexadecimal.
func (c *Cache) Of(input engines.Input) (string, error) {
	before, keep := versionOf(input)
	if sum, ok := c.known.Get(before); keep && ok {
		return sum, nil
	}
	hash := sha256.New()
	if _, err := io.CopyBuffer(hash, io.NewSectionReader(input.Content, 0, input.Size), make([]byte, min(input.Size+1, 256<<10))); err != nil {
		return "", err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	if after, _ := versionOf(input); keep && after == before {
		c.known.Add(before, sum)
	}
	return sum, nil
}

// Text returns the SHA-256 of a text, in hexadecimal.
func Text(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
