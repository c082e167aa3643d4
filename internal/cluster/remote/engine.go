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
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
)

// engineName is what every worker's engine is called, whatever it says of itself.
const engineName = "gvisor"

const (
	// failoverTime is how long workers may take to come back from a NATS server that died.
	failoverTime = 2 * time.Second
	// pollInterval is the pause between two offers, or two inquiries.
	pollInterval = 20 * time.Millisecond
	// inquiryInterval is how often a run that waits for a slot checks that there still are workers.
	inquiryInterval = time.Second
)

var errNoWorker = errors.New(`no worker is connected to the cluster: start "mayfly worker" on a machine with Docker`)

// Options configure an [Engine].
type Options struct {
	QueueTimeout time.Duration // how long a run waits for a worker with a free slot
	StartTimeout time.Duration // how long a worker may take to start a container
}

// An Engine is an [engines.Engine] whose runs take place on workers. It gives each run to one worker, and leaves it to
// the caller to try again.
type Engine struct {
	conn     *natsconn.Conn
	subjects subjects
	options  Options
	life     *lifetime.Lifetime

	info      atomic.Pointer[engines.Info]
	hadWorker atomic.Bool   // a worker answered the last inquiry
	queueHead chan struct{} // held by the first of the runs that wait for a slot
}

// NewEngine does not look for workers. The connection stays the caller's to close.
func NewEngine(conn *natsconn.Conn, options Options) *Engine {
	e := &Engine{
		conn:      conn,
		subjects:  subjects(conn.Name),
		options:   options,
		life:      lifetime.New(),
		queueHead: make(chan struct{}, 1),
	}
	e.info.Store(&engines.Info{Name: engineName})
	return e
}

func unavailable(cause error) error {
	return fmt.Errorf("%s %w: %w", engineName, engines.ErrUnavailable, cause)
}

// sleep returns early if the context ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// Info implements [engines.Engine], with what a worker last told [Engine.Find].
func (e *Engine) Info() engines.Info {
	info := *e.info.Load()
	info.Modules = slices.Clone(info.Modules)
	info.Packages = slices.Clone(info.Packages)
	return info
}

// Find implements [engines.Remote]. It asks any worker, busy or not, what its engine can do.
func (e *Engine) Find(ctx context.Context) error {
	id := rand.Text()
	replies, err := e.conn.SubscribeSync(e.subjects.toServer(id))
	if err != nil {
		return unavailable(err)
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed
	_ = replies.SetPendingLimits(window, natsconn.MaxMessage)

	began := time.Now()
	for {
		reply, err := e.inquire(ctx, id, replies)
		switch {
		case err == nil:
			return e.learnInfo(reply.Data)
		case ctx.Err() != nil:
			return ctx.Err()
		case e.conn.Away():
			return unavailable(natsconn.ErrAway)
		case e.provesNoWorker(err, time.Since(began)):
			e.hadWorker.Store(false)
			return unavailable(errNoWorker)
		}
		sleep(ctx, pollInterval)
	}
}

func (e *Engine) inquire(ctx context.Context, id string, replies *nats.Subscription) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, heartbeatInterval)
	defer cancel()
	if err := e.conn.PublishRequest(e.subjects.inquiries(), replies.Subject, []byte(id)); err != nil {
		return nil, err
	}
	return replies.NextMsgWithContext(ctx)
}

func (e *Engine) learnInfo(reply []byte) error {
	info, err := readInfo(reply)
	if err != nil {
		return unavailable(err)
	}
	e.info.Store(&info)
	e.hadWorker.Store(true)
	return nil
}

// provesNoWorker judges an inquiry that failed. Workers that were there before are given the time to reconnect.
func (e *Engine) provesNoWorker(err error, waited time.Duration) bool {
	if errors.Is(err, nats.ErrNoResponders) {
		return !e.hadWorker.Load() || waited > failoverTime
	}
	return waited > 2*failoverTime
}

// Run implements [engines.Engine].
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return e.life.Run(ctx, job, e.run)
}

func (e *Engine) run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	l, err := e.reserveWorker(ctx)
	if err != nil && ctx.Err() != nil {
		return frame.NewCollector(job).Interrupted(ctx)
	}
	if err != nil {
		return engines.Outcome{}, err
	}
	defer l.close()
	return newCall(job, l).run(ctx, e.options.StartTimeout)
}

// reserveWorker returns a link to a worker that has kept a slot for the run.
func (e *Engine) reserveWorker(ctx context.Context) (*link, error) {
	nobodyWaits := len(e.queueHead) == 0
	if nobodyWaits {
		l, err := e.offer(ctx, heartbeatInterval)
		if err == nil {
			return l, nil
		}
	}

	ctx, cancel := context.WithTimeout(ctx, e.options.QueueTimeout)
	defer cancel()
	select {
	case e.queueHead <- struct{}{}:
		defer func() { <-e.queueHead }()
		return e.offerUntilAccepted(ctx)
	case <-ctx.Done():
		return nil, e.allBusy()
	}
}

func (e *Engine) offerUntilAccepted(ctx context.Context) (*link, error) {
	timeout := heartbeatInterval
	var inquiredAt time.Time
	for ctx.Err() == nil {
		l, err := e.offer(ctx, timeout)
		if err == nil {
			return l, nil
		}
		if errors.Is(err, errSilent) { // the workers may only be slow
			timeout = min(2*timeout, failoverTime)
		}
		if time.Since(inquiredAt) > inquiryInterval {
			if err := e.Find(ctx); err != nil && ctx.Err() == nil {
				return nil, err
			}
			inquiredAt = time.Now()
		}
		sleep(ctx, pollInterval)
	}
	return nil, e.allBusy()
}

func (e *Engine) allBusy() error {
	return unavailable(fmt.Errorf("no worker came free in %v (serve.queue_timeout)", e.options.QueueTimeout))
}

// offer fails unless a worker accepts in time. One that accepts later finds no one there, and has been told nothing of
// the run.
func (e *Engine) offer(ctx context.Context, timeout time.Duration) (*link, error) {
	id := rand.Text()
	l, err := listen(e.conn, e.subjects.toServer(id), e.subjects.toWorker(id), nil)
	if err != nil {
		return nil, err
	}
	if err := l.open(ctx, e.subjects.offers(), id, timeout); err != nil {
		return nil, err
	}
	return l, nil
}

// open has a subscriber of the subject open the other end. If none does in time, it closes the link.
func (l *link) open(ctx context.Context, subject, id string, timeout time.Duration) error {
	err := l.offer(subject, id)
	if err == nil {
		err = awaitAcceptance(ctx, l, timeout)
	}
	if err != nil {
		l.close()
		return err
	}
	go l.keepAlive()
	return nil
}

func awaitAcceptance(ctx context.Context, l *link, timeout time.Duration) error {
	select {
	case <-l.connected:
		return nil
	case <-time.After(timeout):
		return errSilent
	case <-l.alive.Done():
		return context.Cause(l.alive)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close implements [engines.Engine].
func (e *Engine) Close() error {
	return e.life.Close(func() error { return nil })
}
