package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

// A gate lets so many runs through at once, within a budget of memory, and keeps the others in a queue.
type gate struct {
	workers      int
	memory       int64
	queueLength  int
	queueTimeout time.Duration

	mutex      sync.Mutex
	running    int
	memoryHeld int64
	waiting    []*waiter // oldest first
	shares     map[party]*share
	turn       uint64 // counts the runs that have got through
}

// A party is an account, or a user within one.
type party struct {
	account string
	user    string
	isUser  bool
}

// A share is what a party has of a gate. It exists while the party runs or waits.
type share struct {
	party    party
	running  int
	waiting  int
	lastTurn uint64
}

// A waiter is a run in the queue.
type waiter struct {
	account *share
	user    *share
	memory  int64
	verdict chan error // gets nil when the run may go through
}

// enter waits for a turn, and returns the function that gives it up.
func (g *gate) enter(ctx context.Context, claim Claim) (leave func(), err error) {
	w := g.join(claim)

	timeout := g.queueTimeout
	bound := "serve.queue_timeout"
	if !claim.Deadline.IsZero() && time.Until(claim.Deadline) < timeout {
		timeout = max(0, time.Until(claim.Deadline).Round(time.Millisecond))
		bound = "as long as this client can wait"
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()

	select {
	case err = <-w.verdict:
	case <-ctx.Done():
		err = g.giveUp(w, ctx.Err())
	case <-timer.C:
		err = g.giveUp(w, fmt.Errorf("%w: no worker came free in %v (%s)", pipeline.ErrBusy, timeout, bound))
	}
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { g.leave(w) }), nil
}

// join adds a run to the queue. It may have its verdict at once.
func (g *gate) join(claim Claim) *waiter {
	g.mutex.Lock()
	defer g.mutex.Unlock()

	w := &waiter{
		account: g.shareOf(party{account: claim.Account}),
		user:    g.shareOf(party{account: claim.Account, user: claim.User, isUser: true}),
		memory:  min(claim.Memory, g.memory), // a run that could never fit goes through alone
		verdict: make(chan error, 1),
	}
	g.countWaiting(w, +1)
	g.waiting = append(g.waiting, w)

	g.dispatch()
	if len(g.waiting) > g.queueLength {
		g.shed()
	}
	return w
}

func (g *gate) leave(w *waiter) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.countRunning(w, -1)
	g.dispatch()
}

// giveUp returns the cause, unless a verdict came first.
func (g *gate) giveUp(w *waiter, cause error) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if slices.Contains(g.waiting, w) {
		g.settle(w, cause)
		g.dispatch()
	}
	return <-w.verdict
}

// dispatch lets through as many runs as fit. Small runs do not pass a large one whose turn it is, or it might wait
// for ever.
func (g *gate) dispatch() {
	for len(g.waiting) > 0 && g.running < g.workers {
		next := slices.MinFunc(g.waiting, byServiceHad)
		if g.memoryHeld+next.memory > g.memory {
			return
		}
		g.turn++
		next.account.lastTurn = g.turn
		next.user.lastTurn = g.turn
		g.countRunning(next, +1)
		g.settle(next, nil)
	}
}

// byServiceHad puts first whoever has fewest runs in progress, and then whoever was served longest ago.
func byServiceHad(a, b *waiter) int {
	return cmp.Or(
		cmp.Compare(a.account.running, b.account.running),
		cmp.Compare(a.account.lastTurn, b.account.lastTurn),
		cmp.Compare(a.user.running, b.user.running),
		cmp.Compare(a.user.lastTurn, b.user.lastTurn),
	)
}

// shed refuses the newest run of whoever has most waiting, so that no one can fill the queue against the others.
func (g *gate) shed() {
	loser := g.waiting[0]
	for _, w := range g.waiting {
		if byRunsWaiting(w, loser) >= 0 {
			loser = w
		}
	}
	g.settle(loser, fmt.Errorf("%w: its queue of %d is full (serve.queue)", pipeline.ErrBusy, g.queueLength))
	g.dispatch()
}

func byRunsWaiting(a, b *waiter) int {
	return cmp.Or(cmp.Compare(a.account.waiting, b.account.waiting), cmp.Compare(a.user.waiting, b.user.waiting))
}

// settle takes a run out of the queue, and gives it its verdict.
func (g *gate) settle(w *waiter, verdict error) {
	i := slices.Index(g.waiting, w)
	g.waiting = slices.Delete(g.waiting, i, i+1)
	g.countWaiting(w, -1)
	w.verdict <- verdict
}

func (g *gate) shareOf(p party) *share {
	if g.shares[p] == nil {
		g.shares[p] = &share{party: p}
	}
	return g.shares[p]
}

func (g *gate) countWaiting(w *waiter, change int) {
	w.account.waiting += change
	w.user.waiting += change
	g.forgetIdleShares(w)
}

func (g *gate) countRunning(w *waiter, change int) {
	g.running += change
	g.memoryHeld += int64(change) * w.memory
	w.account.running += change
	w.user.running += change
	g.forgetIdleShares(w)
}

func (g *gate) forgetIdleShares(w *waiter) {
	for _, s := range []*share{w.account, w.user} {
		if s.running == 0 && s.waiting == 0 {
			delete(g.shares, s.party)
		}
	}
}

func (g *gate) load() Load {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return Load{Running: g.running, Waiting: len(g.waiting)}
}
