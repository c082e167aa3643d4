package api

import (
	"math"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
)

// allowances hold each key to its rate and concurrency, on this server.
type allowances struct {
	mutex sync.Mutex
	byKey map[string]*allowance
}

type allowance struct {
	rate *rate.Limiter
	open int
}

func (all *allowances) take(key keys.Key) (done func(), err error) {
	if key.Rate == 0 && key.Concurrency == 0 {
		return func() {}, nil
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.byKey == nil {
		all.byKey = map[string]*allowance{}
	}
	a := all.byKey[key.ID]
	if a == nil { // a second's worth may come at once
		a = &allowance{rate: rate.NewLimiter(rate.Limit(key.Rate), int(min(math.Ceil(key.Rate), math.MaxInt32)))}
		all.byKey[key.ID] = a
	}
	if key.Concurrency > 0 && a.open >= key.Concurrency {
		return nil, refusal(http.StatusTooManyRequests, "this key is at its limit of %d requests at once", key.Concurrency)
	} else if key.Rate > 0 && !a.rate.Allow() {
		p := refusal(http.StatusTooManyRequests, "this key is at its limit of %g requests a second", key.Rate)
		p.retryAfter = int(min(math.Ceil((1-a.rate.Tokens())/key.Rate), math.MaxInt32))
		return nil, p
	}
	a.open++
	return func() {
		all.mutex.Lock()
		defer all.mutex.Unlock()
		a.open--
	}, nil
}

// buffers count the bytes of bodies and replies that are in memory.
type buffers struct {
	limit, each int64

	mutex sync.Mutex
	total int64
	held  map[string]int64 // by the key's user
}

func newBuffers(c mayfly.ServeConfig) *buffers {
	return &buffers{limit: c.BufferBytes, each: max(c.BufferBytes/2, c.RequestBytes), held: map[string]int64{}}
}

// take lets a small body in however much others hold, since serve.connections bounds those.
func (b *buffers) take(user string, bytes int64, small bool) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.held[user]+bytes > b.each || !small && b.total+bytes > b.limit {
		return false
	}
	b.add(user, bytes)
	return true
}

// force counts a reply, which it is too late to refuse. What comes next is refused instead.
func (b *buffers) force(user string, bytes int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.add(user, bytes)
}

func (b *buffers) release(user string, bytes int64) { b.force(user, -bytes) }

func (b *buffers) add(user string, bytes int64) {
	b.total += bytes
	if b.held[user] += bytes; b.held[user] == 0 {
		delete(b.held, user)
	}
}
