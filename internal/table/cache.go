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

// Get returns a table that has the wanted columns. It calls read for those that the cache lacks, and that also says
// whether its table may be kept. Callers that want the same file at once take turns, and so share one reading. Like
// read, it leaves the size of its table spent.
func (c *Cache) Get(
	ctx context.Context, key Key, wanted Wanted, budget *Budget, read func(Wanted) (t *Table, keep bool, err error),
) (*Table, error) {
	cached, claimed, err := c.await(ctx, key, wanted)
	if err != nil {
		return nil, err
	}
	if claimed {
		defer c.releaseClaim(key)
	}
	mayKeep := false
	readAndNote := func(lacking Wanted) (fresh *Table, err error) {
		fresh, mayKeep, err = read(lacking)
		return fresh, err
	}
	return Complete(cached, wanted, budget, readAndNote, func(whole *Table) {
		if mayKeep {
			c.add(key, whole)
		}
	})
}

// Complete returns the wanted columns of a cached table, which may be nil, and spends their size. If it has to call
// read for some, it gives keep a table with both the cached columns and those.
func Complete(
	cached *Table, wanted Wanted, budget *Budget, read func(Wanted) (*Table, error), keep func(*Table),
) (*Table, error) {
	if cached == nil || !cached.Has(wanted) {
		fresh, err := read(cached.Lacking(wanted))
		if err != nil {
			return nil, err
		}
		budget.Refund(fresh.Size())
		cached, err = cached.With(fresh)
		if err != nil {
			return nil, err
		}
		keep(cached)
	}
	result := cached.only(wanted)
	return result, budget.Take(result.Size())
}

// await returns what the cache has of a table. If that is not enough, the caller gets the claim to read the rest, and
// must release it.
func (c *Cache) await(ctx context.Context, key Key, wanted Wanted) (cached *Table, claimed bool, err error) {
	for {
		cached = c.find(key)
		if cached != nil && cached.Has(wanted) {
			return cached, false, nil
		}
		otherReader := c.claim(key)
		if otherReader == nil {
			break
		}
		select {
		case <-otherReader:
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
	}
	cached = c.find(key) // Another reader may have finished just before the claim.
	if cached != nil && cached.Has(wanted) {
		c.releaseClaim(key)
		return cached, false, nil
	}
	return cached, true, nil
}

func (c *Cache) find(key Key) *Table {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	cached, _ := c.tables.Get(key)
	return cached
}

// claim returns nil, or a channel to wait on if another caller has the claim.
func (c *Cache) claim(key Key) (otherReader <-chan struct{}) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if finished, ok := c.reading[key]; ok {
		return finished
	}
	c.reading[key] = make(chan struct{})
	return nil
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
	c.tables.Remove(key) // This gives back the size of what had fewer columns.
	c.tables.Add(key, t)
	c.size += size
	for c.size > c.limit {
		c.tables.RemoveOldest()
	}
}
