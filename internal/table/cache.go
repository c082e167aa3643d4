package table

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Key says whose table it is, and what it was read from.
type Key struct{ User, Content, Options string }

// A Cache keeps the tables most lately used, within a budget. It is safe for concurrent use.
type Cache struct {
	mutex   sync.Mutex
	limit   int64
	size    int64
	tables  *simplelru.LRU[Key, *Table]
	reading map[Key]chan struct{}
}

// NewCache returns a cache of so many bytes.
func NewCache(limit int64) *Cache {
	c := &Cache{limit: limit, reading: map[Key]chan struct{}{}}
	c.tables, _ = simplelru.NewLRU(math.MaxInt, func(key Key, t *Table) { c.size -= weight(key, t) }) // it fails only for a size below 1
	return c
}

func weight(key Key, t *Table) int64 { return t.Size() + int64(len(key.Options)) + 4096 }

// Get calls read unless it has the table, or is about to. Either way the table's size
// comes out of the budget. Read says whether its table may be kept.
func (c *Cache) Get(ctx context.Context, key Key, budget *Budget, read func() (_ *Table, keep bool, _ error)) (*Table, error) {
	c.mutex.Lock()
	for c.reading[key] != nil {
		other := c.reading[key]
		c.mutex.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		c.mutex.Lock()
	}
	if t, ok := c.tables.Get(key); ok {
		c.mutex.Unlock()
		return t, budget.Take(t.Size())
	}
	done := make(chan struct{})
	c.reading[key] = done
	c.mutex.Unlock()

	t, keep, err := read()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.reading, key)
	if close(done); err == nil && keep && weight(key, t) <= c.limit {
		c.size += weight(key, t)
		for c.tables.Add(key, t); c.size > c.limit; {
			c.tables.RemoveOldest()
		}
	}
	return t, err
}
