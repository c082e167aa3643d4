package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A gate lets so many runs through at once, within a budget of memory.
type gate struct {
	workers, queue int
	memory         int64
	patience       time.Duration

	mutex   sync.Mutex
	running int
	held    int64
	waiting []*place // oldest first
	shares  map[party]*share
	turn    uint64
}

// A party is an account, or a user within one.
type party struct{ account, user string }

// A share is what a party has of a gate. It exists while the party runs or waits.
type share struct {
	party
	running, waiting int
	served           uint64 // the turn at which it last got through
}

type place struct {
	account, user *share
	memory        int64
	verdict       chan error
}

func (g *gate) share(p party) *share {
	if g.shares[p] == nil {
		g.shares[p] = &share{party: p}
	}
	return g.shares[p]
}

func (g *gate) count(p *place, running, waiting int) {
	g.running, g.held = g.running+running, g.held+int64(running)*p.memory
	for _, s := range []*share{p.account, p.user} {
		if s.running, s.waiting = s.running+running, s.waiting+waiting; s.running+s.waiting == 0 {
			delete(g.shares, s.party)
		}
	}
}

// enter waits for a turn, and returns the function that gives it up.
func (g *gate) enter(ctx context.Context, c Claim) (leave func(), err error) {
	// A run that could never fit goes through alone.
	p := &place{memory: min(c.Memory, g.memory), verdict: make(chan error, 1)}
	g.mutex.Lock()
	p.account, p.user = g.share(party{account: c.Account}), g.share(party{c.Account, "/" + c.User})
	g.count(p, 0, 1)
	g.waiting = append(g.waiting, p)
	if g.dispatch(); len(g.waiting) > g.queue {
		g.shed()
	}
	g.mutex.Unlock()

	timer := time.NewTimer(g.patience)
	defer timer.Stop()
	select {
	case err = <-p.verdict:
	case <-ctx.Done():
		err = g.giveUp(p, ctx.Err())
	case <-timer.C:
		err = g.giveUp(p, fmt.Errorf("%w: no worker came free in %v (serve.queue_timeout)", ErrBusy, g.patience))
	}
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.count(p, -1, 0)
		g.dispatch()
	}), nil
}

// giveUp returns the cause, unless a verdict came first.
func (g *gate) giveUp(p *place, cause error) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if slices.Contains(g.waiting, p) {
		g.settle(p, 0, cause)
		g.dispatch()
	}
	return <-p.verdict
}

func (g *gate) settle(p *place, running int, verdict error) {
	i := slices.Index(g.waiting, p)
	g.waiting = slices.Delete(g.waiting, i, i+1)
	g.count(p, running, -1)
	p.verdict <- verdict
}

// dispatch serves first whoever has least. Small runs do not pass a large one whose
// turn it is, or it might wait for ever.
func (g *gate) dispatch() {
	for len(g.waiting) > 0 && g.running < g.workers {
		next := slices.MinFunc(g.waiting, func(a, b *place) int {
			return cmp.Or(cmp.Compare(a.account.running, b.account.running), cmp.Compare(a.account.served, b.account.served),
				cmp.Compare(a.user.running, b.user.running), cmp.Compare(a.user.served, b.user.served))
		})
		if g.held+next.memory > g.memory {
			return
		}
		g.turn++
		next.account.served, next.user.served = g.turn, g.turn
		g.settle(next, 1, nil)
	}
}

// shed refuses the newest run of whoever has most waiting, so that no one can fill the
// queue against the others.
func (g *gate) shed() {
	last := g.waiting[0]
	for _, p := range g.waiting {
		if cmp.Or(cmp.Compare(p.account.waiting, last.account.waiting), cmp.Compare(p.user.waiting, last.user.waiting)) >= 0 {
			last = p
		}
	}
	g.settle(last, 0, fmt.Errorf("%w: its queue of %d is full (serve.queue)", ErrBusy, g.queue))
	g.dispatch()
}

func (g *gate) load() Load {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return Load{g.running, len(g.waiting)}
}
