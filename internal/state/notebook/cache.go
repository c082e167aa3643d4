package notebook

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxCacheBytes bounds the records that a process keeps decoded, by their size as JSON.
	maxCacheBytes = 32 << 20
	// maxCachedRecords bounds the small ones, which take several times that size in memory.
	maxCachedRecords = 4096
)

// A recordCache keeps the records that were used last. A record never changes, so what is here is never stale.
type recordCache struct {
	mutex   sync.Mutex
	records *simplelru.LRU[string, *record]
	bytes   int
}

func newRecordCache() *recordCache {
	c := new(recordCache)
	onEvict := func(_ string, r *record) { c.bytes -= r.bytes }
	c.records, _ = simplelru.NewLRU(maxCachedRecords, onEvict) // it fails only for a size below 1
	return c
}

// get returns nil if the record is not here.
func (c *recordCache) get(key string) *record {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	r, _ := c.records.Get(key)
	return r
}

func (c *recordCache) add(key string, r *record) {
	if r.bytes > maxCacheBytes {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.records.Remove(key) // so that its bytes do not count twice
	c.records.Add(key, r)
	c.bytes += r.bytes
	for c.bytes > maxCacheBytes {
		c.records.RemoveOldest()
	}
}

func (c *recordCache) remove(key string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.records.Remove(key)
}
