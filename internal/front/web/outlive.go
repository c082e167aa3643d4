package web

import (
	"context"
	"math"
	"net/http"
	"sync"

	"github.com/mayfly-sandbox/mayfly"
)

// newToolRunCounter counts the runs that have tools, for each key.
func newToolRunCounter(config mayfly.ToolsConfig) *counter {
	const format = "this key is at its limit of %d runs with tools (tools.waiting_runs): resume some, or end them"
	refusal := Refusal(http.StatusTooManyRequests, format, config.WaitingRuns)
	return newCounter(config.WaitingRuns, refusal, math.MaxInt, nil)
}

// Outlive is for a user's run that may wait for tools, and so go on after its request has been answered. It returns a
// context that ends only with the site, when the key expires, or when the caller calls done. Until then the run counts
// among its key's requests at once. An expiry is the context's cause, as a [Problem].
func (x *Exchange) Outlive(user string) (ctx context.Context, done func(), err error) {
	leave, err := x.Site.toolRuns.enter(x.Key.ID + "/" + x.Account(user))
	if err != nil {
		return nil, nil, err
	}
	leaveAllowance := x.leaveAllowance
	x.leaveAllowance = func() {}

	ctx, cancel := context.WithCancelCause(context.WithoutCancel(x.ctx))
	stopWatching := context.AfterFunc(x.Site.closed, func() { cancel(nil) })
	stopExpiry := x.atExpiry(func() { cancel(errExpiredKey) })
	return ctx, sync.OnceFunc(func() {
		stopWatching()
		stopExpiry()
		cancel(nil)
		leaveAllowance()
		leave()
	}), nil
}

// WaitForToolRuns returns nil once no run with tools is in progress, or else the context's error.
func (s *Site) WaitForToolRuns(ctx context.Context) error { return s.toolRuns.waitForNone(ctx) }
