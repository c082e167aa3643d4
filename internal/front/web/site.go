// Package web is what the ways in over HTTP share. It decides who may ask and when, bounds what a slow or greedy
// client can cost, and turns errors into statuses. What code may do is for the sandbox alone to decide.
//
// A way in is a list of [Route] values, whose handlers each get an [Exchange]. Package httpapi puts them together.
package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Options are what a [Site] depends on.
type Options struct {
	Config  mayfly.Config
	Sandbox *mayfly.Sandbox
	State   *mayfly.State // on the sandbox's store
	Queue   *mayfly.Queue
	Peers   mayfly.Peers // nil outside a cluster
	Logger  *slog.Logger

	// RunLogger gets the line of each run, refusal and other request. Nil is none.
	RunLogger *slog.Logger

	// Loopback says that only this machine can connect, so that no key is needed until one has been made.
	Loopback bool
}

// A Site is the state that all routes of one server share. It is safe for concurrent use.
type Site struct {
	Options

	allowances *allowances
	buffers    *buffers
	sockets    *counter
	toolRuns   *counter
	meters     *meters

	draining   context.Context // ends with Drain
	drain      context.CancelFunc
	closed     context.Context // ends with Close
	endSockets context.CancelFunc

	hasKeys   atomic.Bool
	noKeysAt  atomic.Pointer[time.Time] // when the store was last seen to have no keys
	outageLog rate.Sometimes            // keeps an outage of the store from being logged once for each request
}

// NewSite returns a site, which the caller closes.
func NewSite(options Options) *Site {
	options.RunLogger = cmp.Or(options.RunLogger, slog.New(slog.DiscardHandler))
	s := &Site{
		Options:    options,
		allowances: newAllowances(),
		buffers:    newBuffers(options.Config.Serve),
		sockets:    newSocketCounter(options.Config.Serve),
		toolRuns:   newToolRunCounter(options.Config.Tools),
		meters:     newMeters(options.Queue),
		outageLog:  rate.Sometimes{Interval: time.Second},
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.closed, s.endSockets = context.WithCancel(context.Background())
	if options.Peers != nil {
		s.allowances.shareWith(s.closed, options.Peers, options.Logger)
	}
	return s
}

// Drain makes the site refuse new requests, other than probes. Those in progress go on.
func (s *Site) Drain() { s.drain() }

// Draining returns a context that ends with [Site.Drain]. A websocket's handler should then finish its work and return.
func (s *Site) Draining() context.Context { return s.draining }

// Close ends the websockets and the runs that wait, and stops the reporting of the site's metrics.
func (s *Site) Close() error {
	s.endSockets()
	return s.meters.close()
}

// Ready returns nil if runs can be taken. It does not ask after Docker, since most code runs without it.
func (s *Site) Ready(ctx context.Context) error {
	if s.draining.Err() != nil {
		return errDraining
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.State.Ping(ctx)
	if errors.Is(err, store.ErrFull) {
		return Refusal(http.StatusServiceUnavailable, "%v, so runs cannot be recorded", store.ErrFull)
	}
	if err != nil {
		return s.storeIsAway(err)
	}
	return nil
}

// Engines returns the available engines, without one on which no code may run.
func (s *Site) Engines(ctx context.Context) []engines.Info {
	allowed := []engines.Info{}
	for _, engine := range s.Sandbox.Engines(ctx) {
		if engine.Name != s.Config.Router.Forbid {
			allowed = append(allowed, engine)
		}
	}
	return allowed
}
