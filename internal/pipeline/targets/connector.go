package targets

import (
	"context"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const (
	// retryAfter is how long it is taken for granted that Docker is still not there, and that a cluster's workers
	// are as they were.
	retryAfter = 2 * time.Second
	// trustFor is how long the workers' last answer serves while they are asked again.
	trustFor = time.Minute
)

// A Connector is the source of an engine that stands on something outside the process, which may come and go.
type Connector struct {
	connect StartFunc
	workers engines.Remote // nil unless the engine is a cluster's

	open   context.Context
	cancel context.CancelFunc

	mutex            sync.Mutex
	previous, latest *startup
}

// NewConnector returns a source that connects on first need, and tries again after a failure.
func NewConnector(connect StartFunc) *Connector {
	open, cancel := context.WithCancel(context.Background())
	return &Connector{connect: connect, open: open, cancel: cancel}
}

// NewClusterConnector returns a source that keeps asking which workers there are. The engine is the workers
// themselves, or a wrapper of them.
func NewClusterConnector(workers engines.Remote, engine engines.Engine) *Connector {
	connector := NewConnector(func(ctx context.Context) (engines.Engine, error) {
		return engine, workers.Find(ctx)
	})
	connector.workers = workers
	return connector
}

// Begin starts to connect before there is a need, and does not wait.
func (c *Connector) Begin() { c.connection() }

// Check connects, since only the other side knows what it offers.
func (c *Connector) Check(ctx context.Context, beforeWaiting func()) (engines.Info, error) {
	connection := c.connection()
	if err := connection.wait(ctx, beforeWaiting); err != nil {
		return engines.Info{}, err
	}
	return connection.info, nil
}

// Start returns the engine of the current connection.
func (c *Connector) Start(ctx context.Context, beforeWaiting func()) (engines.Engine, error) {
	connection := c.connection()
	if err := connection.wait(ctx, beforeWaiting); err != nil {
		return nil, err
	}
	return connection.engine, nil
}

// connection returns the attempt to rely on, and begins a new one if the latest is out of date.
func (c *Connector) connection() *startup {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.latest == nil || c.outdated(c.latest) {
		c.previous = c.latest
		c.latest = beginStartup(c.open, c.connect)
	}
	if !c.latest.isDone() && trusted(c.previous) {
		return c.previous
	}
	return c.latest
}

func (c *Connector) outdated(s *startup) bool {
	if !s.isDone() {
		return false
	}
	old := time.Since(s.ended) >= retryAfter
	failed := s.err != nil
	if c.workers != nil {
		return old || failed // asking a cluster again costs little
	}
	return old && failed
}

func trusted(s *startup) bool {
	return s != nil && s.err == nil && time.Since(s.ended) < trustFor
}

// Close ends an attempt in progress.
func (c *Connector) Close() error {
	c.cancel()
	if c.workers != nil {
		return c.workers.Close()
	}
	c.mutex.Lock()
	latest := c.latest
	c.mutex.Unlock()
	if latest == nil {
		return nil
	}
	return latest.closeEngine()
}
