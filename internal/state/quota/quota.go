// Package quota holds owners to a limit on things that are costly to count, such as their documents in a store.
package quota

import (
	"sync"
	"time"
)

const (
	// share is the part of an owner's free places that one process fills without counting again. So many processes
	// can do that at once and still keep the limit.
	share = 8

	// trustedFor is how long a count is relied on.
	trustedFor = time.Minute
)

// A Counter counts an owner's things each time when they are near the limit, and seldom when they are far from it.
// Its zero value is ready, and it is safe for concurrent use.
type Counter struct {
	mutex sync.Mutex
	since time.Time
	spare map[string]int // by owner, how many more may be made without counting
}

// Admit reports whether the owner may make one more. If not, it also returns how many the owner has.
func (c *Counter) Admit(owner string, limit int, count func() (int, error)) (has int, ok bool, err error) {
	if c.takeSpare(owner) {
		return 0, true, nil
	}
	has, err = count()
	if err != nil || has >= limit {
		return has, false, err
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.spare[owner] = (limit - has - 1) / share
	return has, true, nil
}

func (c *Counter) takeSpare(owner string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.since) > trustedFor {
		c.since = time.Now()
		c.spare = map[string]int{}
	}
	if c.spare[owner] == 0 {
		return false
	}
	c.spare[owner]--
	return true
}
