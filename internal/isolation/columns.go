package isolation

import (
	"crypto/sha256"
	"encoding/json"
	"os"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfile"
)

// The columns that a child has read are kept in sealed files, for its own tenant's later jobs with the same input. The
// parent never looks inside one, so a child that forges them can mislead only that tenant.

const (
	// maxCachedTables bounds the descriptors that the cache holds.
	maxCachedTables = 1024
	// draftsFactor is how many times its memory limit one job may write to the cache. A table is written again whenever
	// it gains columns.
	draftsFactor = 4
)

type columnsKey struct {
	tenant string
	input  string // what the job's Identify gave
	way    [sha256.Size]byte
}

// A draft is a file of columns, which is not in the cache until it has been sealed.
type draft struct {
	key  columnsKey
	file *os.File
	size int64
}

// A columnCache keeps the files that were most recently used, up to a total size.
type columnCache struct {
	limit int64

	mutex sync.Mutex
	size  int64
	files *simplelru.LRU[columnsKey, *draft]
}

func newColumnCache(limit int64) *columnCache {
	c := &columnCache{limit: limit}
	evicted := func(_ columnsKey, kept *draft) {
		c.size -= kept.size
		_ = kept.file.Close() // It is only memory.
	}
	c.files, _ = simplelru.NewLRU(maxCachedTables, evicted) // It fails only for a size below 1.
	return c
}

// find returns a file for the caller to close, or nil.
func (c *columnCache) find(key columnsKey) *os.File {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	kept, ok := c.files.Get(key)
	if !ok {
		return nil
	}
	fd, err := unix.FcntlInt(kept.file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), "columns")
}

func (c *columnCache) add(sealed *draft) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.files.Remove(sealed.key)
	c.files.Add(sealed.key, sealed)
	c.size += sealed.size
	for c.size > c.limit {
		c.files.RemoveOldest()
	}
}

func (c *columnCache) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.files.Purge()
}

func (c *call) cache() *columnCache { return c.child.engine.pool.columns }

// decodeColumns takes only those of one of the job's own inputs.
func (c *call) decodeColumns(payload []byte) (link.Columns, error) {
	var columns link.Columns
	if json.Unmarshal(payload, &columns) != nil {
		return columns, malformed("a request for columns that cannot be read")
	}
	_, err := c.findInput(columns.Input)
	return columns, err
}

// identify returns the key of some columns. They can be neither found nor kept unless it is usable.
func (c *call) identify(columns link.Columns) (key columnsKey, usable bool) {
	if c.job.Identify == nil || c.cache().limit == 0 {
		return key, false
	}
	id, unchanged, err := c.job.Identify(columns.Input)
	return columnsKey{tenant: c.job.Tenant, input: id, way: columns.Way}, err == nil && unchanged
}

func (c *call) sendCached(payload []byte) error {
	columns, err := c.decodeColumns(payload)
	if err != nil {
		return err
	}
	key, usable := c.identify(columns)
	if !usable {
		return c.sendFile(nil)
	}
	file := c.cache().find(key)
	if file != nil {
		defer file.Close()
	}
	return c.sendFile(file)
}

// sendDraft gives the child a file to write columns in, if they can be kept.
func (c *call) sendDraft(payload []byte) error {
	columns, err := c.decodeColumns(payload)
	if err != nil {
		return err
	}
	c.dropDraft()
	key, usable := c.identify(columns)
	most := min(c.cache().limit, draftsFactor*c.job.Limits.Memory-c.drafted)
	if !usable || columns.Size <= 0 || columns.Size > most {
		return c.sendFile(nil)
	}
	file, err := memfile.Blank("mayfly-columns", columns.Size)
	if err != nil {
		return c.sendFile(nil) // It costs only a later job's time.
	}

	size := columns.Size + int64(os.Getpagesize())
	c.drafted += size
	c.draft = &draft{key: key, file: file, size: size}
	return c.sendFile(file)
}

// keepDraft is told that the child has written the draft.
func (c *call) keepDraft() {
	if c.draft == nil || memfile.Seal(c.draft.file) != nil {
		c.dropDraft()
		return
	}
	c.cache().add(c.draft)
	c.draft = nil
}

// dropDraft frees the draft's memory, even if the child still has the file.
func (c *call) dropDraft() {
	if c.draft == nil {
		return
	}
	_ = c.draft.file.Truncate(0)
	_ = c.draft.file.Close()
	c.draft = nil
}
