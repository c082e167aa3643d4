package child

import (
	"runtime/debug"
	"sync"
	"time"
)

const (
	// heapFloor is how large Go's collector takes a busy child's heap to be, at least. Otherwise it would run every few
	// dozen jobs, and each time wait for the sandboxes.
	heapFloor = 8 << 20
	// restAfter is how long a child is idle before it gives back its garbage.
	restAfter = 2 * time.Second
)

// A collector lets garbage gather while there are jobs, and frees it once there are none. Go itself would take minutes
// to, and a server may have a hundred idle children.
type collector struct {
	ballast []byte // is never touched, so it takes no memory

	mutex   sync.Mutex
	jobs    int
	lastEnd time.Time
	waiting bool // a check is due
}

func newCollector() *collector { return &collector{ballast: make([]byte, heapFloor)} }

func (c *collector) jobStarts() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.jobs++
}

func (c *collector) jobEnds() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.jobs--
	c.lastEnd = time.Now()
	if !c.waiting {
		c.waiting = true
		time.AfterFunc(restAfter, c.check)
	}
}

func (c *collector) check() {
	if c.isAtRest() {
		debug.FreeOSMemory()
	}
}

// isAtRest arranges another check if it is too early to say. While there are jobs, the end of one will.
func (c *collector) isAtRest() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	left := restAfter - time.Since(c.lastEnd)
	c.waiting = c.jobs == 0 && left > 0
	if c.waiting {
		time.AfterFunc(left, c.check)
	}
	return c.jobs == 0 && left <= 0
}
