// Package httpapi is what "mayfly serve" serves, for a Go program to serve itself: mayfly's HTTP API with its OpenAPI
// document, MCP at /mcp, Jupyter's kernel API, and the routes of E2B, SandboxFusion and dify-sandbox.
//
// [New] returns an [http.Handler] to mount in a server of your own. [Listen] and [Serve] run a whole server, as the
// command does. Either way, the sandbox's [serve], [uploads], [kernels] and [mcp] settings apply, and clients send the
// keys that [mayfly.State.CreateKey] makes.
package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/api"
	"github.com/mayfly-sandbox/mayfly/internal/front/dify"
	"github.com/mayfly-sandbox/mayfly/internal/front/e2b"
	"github.com/mayfly-sandbox/mayfly/internal/front/jupyter"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp"
	"github.com/mayfly-sandbox/mayfly/internal/front/sandboxfusion"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const sweepInterval = time.Minute

// Options adjust a [Handler]. With the zero value, every request but a probe needs a key.
type Options struct {
	// Loopback promises that only this machine can reach the handler. It then needs no key until one has been made,
	// and answers only to the name localhost or a loopback address. [Serve] sets it from its listener.
	Loopback bool

	// Metrics, if set, answers /metrics for the keys that may read them. The handler records its figures with
	// OpenTelemetry's global meter provider.
	Metrics http.Handler

	// Version is what the OpenAPI document and MCP give as the server's.
	Version string
}

// A Handler answers all the routes. Its runs wait for a worker in the sandbox's [mayfly.Queue], or else in one of its
// own, so use one handler for each sandbox.
//
// To mount it beneath a path, use [http.StripPrefix]. Middleware that wraps the [http.ResponseWriter] needs an Unwrap
// method, as [http.ResponseController] describes, or else events are not flushed and slow clients are not cut off.
type Handler struct {
	site   *web.Site
	routes http.Handler

	stopBackground context.CancelFunc
	background     sync.WaitGroup
}

// New returns a handler, which the caller closes before the sandbox. In the background it starts the sandbox's pool
// of containers, and removes uploads and kernels as they expire.
func New(sandbox *mayfly.Sandbox, options Options) *Handler {
	config := sandbox.Config()
	site := web.NewSite(web.Options{
		Config:   config,
		Sandbox:  sandbox,
		State:    sandbox.State(),
		Queue:    cmp.Or(sandbox.Queue(), mayfly.NewQueue(config)),
		Peers:    sandbox.Peers(),
		Logger:   sandbox.Logger(),
		Loopback: options.Loopback,

		RunLogger: sandbox.RunLogger(),
	})
	return newHandler(site, options)
}

func newHandler(site *web.Site, options Options) *Handler {
	ctx, stop := context.WithCancel(context.Background())
	h := &Handler{site: site, routes: site.Handler(allRoutes(site.Config, options)), stopBackground: stop}
	h.background.Go(func() {
		site.Sandbox.Engines(ctx) // looking for Docker is what fills the pool
	})
	h.background.Go(func() {
		interval := min(sweepInterval, max(site.Config.Uploads.Retention, time.Second))
		h.sweep(ctx, interval, "expired uploads were not removed", site.State.SweepUploads)
	})
	h.background.Go(func() {
		h.sweep(ctx, sweepInterval, "expired kernels were not removed", site.Sandbox.SweepKernels)
	})
	return h
}

// allRoutes lists the ways in. A new one is one more line here.
func allRoutes(config mayfly.Config, options Options) []web.Route {
	version := cmp.Or(options.Version, "(devel)")
	return slices.Concat(
		api.Routes(api.Options{Version: version, Metrics: options.Metrics}),
		mcp.Routes(version),
		sandboxfusion.Routes(config.Serve),
		jupyter.Routes(version),
		e2b.ShareHealth(dify.Routes()),
		e2b.Routes(),
	)
}

// ServeHTTP answers one request. A run ends when its request's context does.
func (h *Handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	h.routes.ServeHTTP(w, request)
}

// Drain makes /readyz and all new work get 503, so that a load balancer turns elsewhere. Requests in progress go on.
// Call it before [http.Server.Shutdown].
func (h *Handler) Drain() {
	h.site.Drain()
}

// WaitForRuns returns nil once no run with tools is in progress, or else the context's error. Call it between
// [Handler.Drain] and [http.Server.Shutdown], after which no client could resume a run that waits.
func (h *Handler) WaitForRuns(ctx context.Context) error {
	return h.site.WaitForToolRuns(ctx)
}

// Wait returns nil once the kernels' websockets are closed, or else the context's error. After [Handler.Drain] each
// closes when its running cell has been answered. Call it after [http.Server.Shutdown], which does not wait for them.
func (h *Handler) Wait(ctx context.Context) error {
	return h.site.WaitForSockets(ctx)
}

// Close drains the handler, ends its websockets and the runs that wait, and stops its work in the background. It does
// not wait for requests, and leaves the sandbox open.
func (h *Handler) Close() error {
	h.Drain()
	h.stopBackground()
	h.background.Wait()
	return h.site.Close()
}

// sweep frees the space of what has expired, until the context ends.
func (h *Handler) sweep(ctx context.Context, interval time.Duration, warning string, once func(context.Context) error) {
	for {
		if err := once(ctx); err != nil && ctx.Err() == nil {
			h.site.Logger.Warn(warning, "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}
