package web

import (
	"math"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/mayfly-sandbox/mayfly"
)

// allowances hold each key to its rate and concurrency, on this server.
type allowances struct {
	mutex sync.Mutex
	byKey map[string]*allowance
}

type allowance struct {
	limiter    *rate.Limiter
	inProgress int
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

	a := all.byKey[key.ID]
	if a == nil {
		burst := roundUp(key.Rate) // a second's worth may come at once
		a = &allowance{limiter: rate.NewLimiter(rate.Limit(key.Rate), burst)}
		all.byKey[key.ID] = a
	}
	if key.Concurrency > 0 && a.inProgress >= key.Concurrency {
		const format = "this key is at its limit of %d requests at once"
		return nil, Refusal(http.StatusTooManyRequests, format, key.Concurrency)
	}
	if key.Rate > 0 && !a.limiter.Allow() {
		problem := Refusal(http.StatusTooManyRequests, "this key is at its limit of %g requests a second", key.Rate)
		problem.retryAfter = roundUp((1 - a.limiter.Tokens()) / key.Rate)
		return nil, problem
	}

	a.inProgress++
	return func() {
		all.mutex.Lock()
		defer all.mutex.Unlock()
		a.inProgress--
	}, nil
}

func roundUp(number float64) int {
	return int(min(math.Ceil(number), math.MaxInt32))
}
