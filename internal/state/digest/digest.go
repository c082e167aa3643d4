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

const (
	// settleTime is longer than a tick of any file system's clock. A file that changed more recently could change
	// again and keep its timestamp, so its hash is not remembered.
	settleTime = 2 * time.Second

	cacheEntries = 4096
	bufferBytes  = 256 << 10
)

// A fileVersion identifies a file's content. It has the inode's change time, because a program cannot set that as it
// can the modification time.
type fileVersion struct {
	device  uint64
	inode   uint64
	size    int64
	changed int64 // Unix nanoseconds
}

// A Cache remembers the hashes of inputs that are files of the host. It is safe for concurrent use.
type Cache struct {
	sums *lru.Cache[fileVersion, string]
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	sums, _ := lru.New[fileVersion, string](cacheEntries) // it fails only for a size below 1
	return &Cache{sums: sums}
}

// versionOf returns the version of an input. It is cacheable only if it is a whole file that has settled.
func versionOf(input engines.Input) (version fileVersion, cacheable bool) {
	file, isFile := input.Content.(*os.File)
	if !isFile {
		return fileVersion{}, false
	}
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return fileVersion{}, false
	}
	version = fileVersion{
		device:  uint64(stat.Dev), //nolint:unconvert // it is narrower on macOS
		inode:   stat.Ino,
		size:    stat.Size,
		changed: stat.Ctim.Nano(),
	}
	settled := time.Since(time.Unix(0, version.changed)) > settleTime
	return version, settled && version.size == input.Size
}

// Of returns the SHA-256 of an input, in hexadecimal.
func (c *Cache) Of(input engines.Input) (string, error) {
	before, cacheable := versionOf(input)
	if !cacheable {
		return hashInput(input)
	}
	if sum, ok := c.sums.Get(before); ok {
		return sum, nil
	}

	sum, err := hashInput(input)
	if err != nil {
		return "", err
	}
	// The file may have changed while it was read.
	after, _ := versionOf(input)
	if after == before {
		c.sums.Add(before, sum)
	}
	return sum, nil
}

func hashInput(input engines.Input) (string, error) {
	hash := sha256.New()
	content := io.NewSectionReader(input.Content, 0, input.Size)
	buffer := make([]byte, min(input.Size+1, bufferBytes)) // an empty buffer would panic
	if _, err := io.CopyBuffer(hash, content, buffer); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Text returns the SHA-256 of a text, in hexadecimal.
func Text(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
