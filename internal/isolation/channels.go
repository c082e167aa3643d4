package isolation

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
)

const (
	// idleChannels is how many sockets to a child are kept between jobs.
	idleChannels = 8
	// controlTimeout is how long a child may leave its control socket full.
	controlTimeout = 10 * time.Second
)

// A channel is a socket to a child, for one job at a time.
type channel struct {
	*link.Conn
	number    int
	orders    int             // how many it has carried
	snapshots map[string]bool // the preloads whose files it has carried
}

// channels are the ways to one child.
type channels struct {
	child   *child
	control *link.Conn

	mutex  sync.Mutex
	idle   []*channel
	made   int
	closed bool
}

func newChannels(c *child, control *link.Conn) *channels {
	return &channels{child: c, control: control}
}

// take returns a channel that has no job. The caller gives it back or closes it.
func (c *channels) take() (*channel, error) {
	c.mutex.Lock()
	if last := len(c.idle) - 1; last >= 0 {
		defer c.mutex.Unlock()
		taken := c.idle[last]
		c.idle = c.idle[:last]
		return taken, nil
	}
	c.made++
	number := c.made
	c.mutex.Unlock()

	ours, theirs, err := link.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// If the child does not get its end, the first use of ours fails.
	c.tell(link.KindChannel, number, theirs)
	return &channel{Conn: ours, number: number, snapshots: map[string]bool{}}, nil
}

// giveBack takes a channel whose job has had its ending.
func (c *channels) giveBack(used *channel) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed || len(c.idle) == idleChannels {
		_ = used.Close() // Nothing is left to send.
		return
	}
	c.idle = append(c.idle, used)
}

var errDeaf = errors.New("it stopped reading its socket")

// tell sends a message on the control socket.
func (c *channels) tell(kind link.Kind, value any, files ...*os.File) {
	timer := time.AfterFunc(controlTimeout, func() { c.child.kill(hung, errDeaf) })
	defer timer.Stop()
	if err := c.control.SendValue(kind, value, files...); err != nil {
		c.child.awaitExit()
	}
}

// close is for a child that has exited.
func (c *channels) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closed = true
	_ = c.control.Close()
	for _, unused := range c.idle {
		_ = unused.Close()
	}
	c.idle = nil
}
