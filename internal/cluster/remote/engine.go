package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
)

const (
	// An inquiry is given up after so long. While workers are known to have been there,
	// it is also how long they may take to come back from a NATS server that died.
	inquiryTime = 2 * time.Second
	longestPoll = 20 * time.Millisecond
)

var errNoWorker = errors.New(`no worker is connected to the cluster: start "mayfly worker" on a machine with Docker`)

// Options configure an [Engine].
type Options struct {
	QueueTimeout time.Duration // how long a run waits for a worker with room
	StartTimeout time.Duration // how long a worker may take to start a container
}

// An Engine is an [engines.Engine] whose runs take place on workers. It tries each once.
type Engine struct {
	conn     *natsconn.Conn
	subjects subjects
	options  Options

	info    atomic.Pointer[engines.Info]
	staffed atomic.Bool   // a worker answered the last inquiry
	line    chan struct{} // held by the first of the runs that wait for room

	life *lifetime.Lifetime
}

// NewEngine does not look for workers. The connection stays the caller's to close.
func NewEngine(conn *natsconn.Conn, options Options) *Engine {
	e := &Engine{conn: conn, subjects: subjects(conn.Name), options: options, line: make(chan struct{}, 1)}
	e.life = lifetime.New()
	e.info.Store(&engines.Info{Name: name})
	return e
}

func unavailable(cause error) error {
	return fmt.Errorf("gvisor %w: %w", engines.ErrUnavailable, cause)
}

// Info implements [engines.Engine], with what a worker last told [Engine.Find].
func (e *Engine) Info() engines.Info {
	info := *e.info.Load()
	info.Modules, info.Packages = slices.Clone(info.Modules), slices.Clone(info.Packages)
	return info
}

// Find asks any worker, busy or not, what it offers.
func (e *Engine) Find(ctx context.Context) error {
	id := rand.Text()
	replies, err := e.conn.SubscribeSync(e.subjects.toServer(id))
	if err != nil {
		return unavailable(err)
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed
	_ = replies.SetPendingLimits(window, natsconn.MaxMessage)
	for began := time.Now(); ; {
		reply, err := e.inquire(ctx, id, replies)
		absent := errors.Is(err, nats.ErrNoResponders)
		switch {
		case err == nil:
			info, err := readInfo(reply.Data)
			if err != nil {
				return unavailable(err)
			}
			e.info.Store(&info)
			e.staffed.Store(true)
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case e.conn.Away():
			return unavailable(natsconn.ErrAway)
		case absent && (!e.staffed.Load() || time.Since(began) > inquiryTime), time.Since(began) > 2*inquiryTime:
			e.staffed.Store(false)
			return unavailable(errNoWorker)
		}
		pause(ctx, longestPoll)
	}
}

func (e *Engine) inquire(ctx context.Context, id string, replies *nats.Subscription) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, beat)
	defer cancel()
	if err := e.conn.PublishRequest(e.subjects.inquiries(), replies.Subject, []byte(id)); err != nil {
		return nil, err
	}
	return replies.NextMsgWithContext(ctx)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Run implements [engines.Engine].
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return e.life.Run(ctx, job, e.run)
}

func (e *Engine) run(ctx context.Context, job engines.Job) (outcome engines.Outcome, err error) {
	c := newCall(job)
	if c.link, err = e.engage(ctx); err == nil {
		outcome, err = c.run(ctx, e.options.StartTimeout)
		c.link.close()
	} else if ctx.Err() != nil {
		outcome, err = c.frames.Interrupted(ctx)
	}
	return outcome, err
}

// engage returns a link to a worker that has kept room for the run.
func (e *Engine) engage(ctx context.Context) (*link, error) {
	if len(e.line) == 0 {
		if l, _ := e.offer(ctx, beat); l != nil {
			return l, nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, e.options.QueueTimeout)
	defer cancel()
	busy := unavailable(fmt.Errorf("no worker came free in %v (serve.queue_timeout)", e.options.QueueTimeout))
	select {
	case e.line <- struct{}{}:
		defer func() { <-e.line }()
	case <-ctx.Done():
		return nil, busy
	}
	var inquired time.Time
	for wait := beat; ctx.Err() == nil; pause(ctx, longestPoll) {
		l, unanswered := e.offer(ctx, wait)
		if l != nil {
			return l, nil
		} else if unanswered {
			wait = min(2*wait, inquiryTime)
		}
		if time.Since(inquired) > time.Second {
			if err := e.Find(ctx); err != nil && ctx.Err() == nil {
				return nil, err
			}
			inquired = time.Now()
		}
	}
	return nil, busy
}

// offer returns nil unless a worker takes it up in time. One that does so later finds
// no one there, and has been told nothing of the run.
func (e *Engine) offer(ctx context.Context, wait time.Duration) (_ *link, unanswered bool) {
	id := rand.Text()
	l, err := listen(e.conn, e.subjects.toServer(id), e.subjects.toWorker(id), func() {})
	if err != nil {
		return nil, false
	}
	if l.offer(e.subjects.offers(), id) == nil {
		select {
		case <-l.met:
			go l.keepUp()
			return l, false
		case <-time.After(wait):
			unanswered = true
		case <-l.alive.Done():
		case <-ctx.Done():
		}
	}
	l.close()
	return nil, unanswered
}

// Close implements [engines.Engine].
func (e *Engine) Close() error {
	return e.life.Close(func() error { return nil })
}
