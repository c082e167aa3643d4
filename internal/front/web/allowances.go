package web

import (
	"maps"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// pruneInterval is how often the allowances of keys that are not in use are forgotten.
const pruneInterval = time.Minute

// allowances hold each key to its rate, and to its concurrency on this server.
type allowances struct {
	reports *rateReports // nil outside a cluster

	mutex    sync.Mutex
	byKey    map[string]*allowance
	prunedAt time.Time
}

// An allowance is a token bucket, which holds a second's worth of requests. It is our own, because other servers'
// requests must be able to take it below zero.
type allowance struct {
	rate       float64
	tokens     float64
	filledAt   time.Time
	inProgress int
}

func (a *allowance) capacity() float64 { return math.Ceil(a.rate) }

// fill adds the tokens that have been earned up to the time.
func (a *allowance) fill(until time.Time) {
	if until.After(a.filledAt) {
		a.tokens = min(a.capacity(), a.tokens+a.rate*until.Sub(a.filledAt).Seconds())
		a.filledAt = until
	}
}

func newAllowances() *allowances {
	return &allowances{byKey: map[string]*allowance{}}
}

// take counts a request against its key, or refuses it. The caller calls release once the request has its reply.
func (all *allowances) take(key mayfly.Key) (release func(), err error) {
	if key.Rate == 0 && key.Concurrency == 0 {
		return func() {}, nil
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()

	a := all.allowanceAt(time.Now(), key.ID, key.Rate)
	if key.Concurrency > 0 && a.inProgress >= key.Concurrency {
		const format = "this key is at its limit of %d requests at once"
		return nil, Refusal(http.StatusTooManyRequests, format, key.Concurrency)
	}
	if key.Rate > 0 {
		if a.tokens < 1 {
			problem := Refusal(http.StatusTooManyRequests, "this key is at its limit of %g requests a second", key.Rate)
			problem.retryAfter = roundUp((1 - a.tokens) / key.Rate)
			return nil, problem
		}
		a.tokens--
		all.reports.count(key)
	}

	a.inProgress++
	return func() {
		all.mutex.Lock()
		defer all.mutex.Unlock()
		a.inProgress--
	}, nil
}

// charge counts requests that another server has let in since the time. What the key could not afford is a debt.
func (all *allowances) charge(since time.Time, keyID string, used rateUse) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.allowanceAt(since, keyID, used.Rate).tokens -= float64(used.Requests)
}

// allowanceAt returns a key's allowance, filled up to the time. It needs the mutex.
func (all *allowances) allowanceAt(when time.Time, keyID string, rate float64) *allowance {
	if when.Sub(all.prunedAt) > pruneInterval {
		all.prunedAt = when
		maps.DeleteFunc(all.byKey, func(_ string, a *allowance) bool {
			a.fill(when)
			return a.inProgress == 0 && a.tokens == a.capacity()
		})
	}

	a := all.byKey[keyID]
	if a == nil {
		a = &allowance{rate: rate, filledAt: when}
		a.tokens = a.capacity()
		all.byKey[keyID] = a
	}
	a.fill(when)
	return a
}

func roundUp(number float64) int {
	return int(min(math.Ceil(number), math.MaxInt32))
}
