package table

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Key says whose table it is, and what it was read from.
type Key struct {
	User    string
	Content string // a hash of the file
	Options string
}

// A Cache keeps the tables that were most recently used, up to a total size. It is safe for concurrent use.
type Cache struct {
	mutex   sync.Mutex
	limit   int64
	size    int64
	tables  *simplelru.LRU[Key, *Table]
	reading map[Key]chan struct{} // each channel is closed when its table has been read
}

// NewCache returns a cache that holds up to limit bytes.
func NewCache(limit int64) *Cache {
	c := &Cache{limit: limit, reading: map[Key]chan struct{}{}}
	evicted := func(key Key, t *Table) { c.size -= entrySize(key, t) }
	c.tables, _ = simplelru.NewLRU(math.MaxInt, evicted) // It fails only for a size below 1.
	return c
}

func entrySize(key Key, t *Table) int64 {
	const overhead = 4096
	return t.Size() + int64(len(key.Options)) + overhead
}

// Get returns a table from the cache, or else from read, which also says whether its table may be kept. Callers that
// want the same table at once share one reading. A table from the cache is charged to the budget, as read does for
// a fresh one.
func (c *Cache) Get(
	ctx context.Context, key Key, budget *Budget, read func() (t *Table, keep bool, err error),
) (*Table, error) {
	for {
		cached, otherReader := c.findOrClaim(key)
		if cached != nil {
			return cached, budget.Take(cached.Size())
		}
		if otherReader == nil {
			break
		}
		select {
		case <-otherReader:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer c.releaseClaim(key)

	fresh, keep, err := read()
	if err == nil && keep {
		c.add(key, fresh)
	}
	return fresh, err
}

// findOrClaim returns the table, or a channel to wait on if another caller is reading it. If it returns neither, the
// caller is to read the table and then release its claim.
func (c *Cache) findOrClaim(key Key) (cached *Table, otherReader <-chan struct{}) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if t, ok := c.tables.Get(key); ok {
		return t, nil
	}
	if finished, ok := c.reading[key]; ok {
		return nil, finished
	}
	c.reading[key] = make(chan struct{})
	return nil, nil
}

func (c *Cache) releaseClaim(key Key) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	close(c.reading[key])
	delete(c.reading, key)
}

func (c *Cache) add(key Key, t *Table) {
	size := entrySize(key, t)
	if size > c.limit {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.tables.Add(key, t)
	c.size += size
	for c.size > c.limit {
		c.tables.RemoveOldest()
	}
}
