// Package api is "mayfly serve": the HTTP API, MCP over HTTP, and the routes of
// SandboxFusion and dify-sandbox. It decides who may ask and when. What code may do is
// for the sandbox alone.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	maxHeaderBytes = 32 << 10
	idleTimeout    = 2 * time.Minute
	sweepEvery     = time.Minute
	// lastWords is how long requests that a drain has ended get to say so.
	lastWords = 2 * time.Second
)

// Options are what a server stands on.
type Options struct {
	Config  mayfly.Config
	Sandbox *mayfly.Sandbox
	Store   store.Store // the sandbox's
	Lanes   *admission.Lanes
	Metrics http.Handler
	Version string
}

type server struct {
	Options
	mux      *http.ServeMux
	intake   *uploads.Intake
	buffers  *buffers
	meters   *meters
	document func() ([]byte, error)
	mcp      http.Handler

	public     bool // it listens beyond loopback
	keyed      atomic.Bool
	keyless    atomic.Pointer[time.Time] // when the store last had no keys
	allowances allowances
	draining   atomic.Bool
}

// Listen opens the configured address, unless that would let anyone in unasked. A
// cluster's server opens it whatever its store has, and lets no one in until there is a key.
func Listen(ctx context.Context, all mayfly.Config, s store.Store) (net.Listener, error) {
	config := all.Serve
	address, err := net.ResolveTCPAddr("tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("serve.listen: %w", err)
	}
	if all.Cluster.NATSURL == "" && !address.IP.IsLoopback() && !config.AllowPublicWithoutKeys {
		if known, err := keys.List(ctx, s); err != nil {
			return nil, err
		} else if len(known) == 0 {
			return nil, fmt.Errorf(`there are no keys, so anyone who can reach %q could run code: make one with "mayfly keys create USER", `+
				"listen on loopback, or set serve.allow_public_without_keys", config.Listen)
		}
	}
	var certificate tls.Certificate
	if config.TLSCert != "" {
		if certificate, err = tls.LoadX509KeyPair(config.TLSCert, config.TLSKey); err != nil {
			return nil, fmt.Errorf("serve.tls_cert and serve.tls_key: %w", err)
		}
	}
	plain, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	listener := netutil.LimitListener(plain, config.Connections)
	if config.TLSCert != "" {
		// HTTP/1.1 only: with one request to a connection, serve.connections bounds both.
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"http/1.1"}})
	}
	return listener, nil
}

// Serve answers until the context ends, and then drains.
func Serve(ctx context.Context, listener net.Listener, o Options) error {
	s, config := newServer(o), o.Config.Serve
	address, ok := listener.Addr().(*net.TCPAddr)
	s.public = !ok || !address.IP.IsLoopback()

	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	var chores sync.WaitGroup
	defer chores.Wait()
	defer endRequests()
	chores.Go(func() { s.Sandbox.Engines(requests) }) // which fills the pool of containers
	chores.Go(func() { s.sweep(requests) })

	web := &http.Server{
		Handler: s.mux, ReadHeaderTimeout: config.ClientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return requests },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	defer web.Close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.draining.Store(true)
	defer time.AfterFunc(config.DrainTimeout, endRequests).Stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), config.DrainTimeout+lastWords)
	defer cancel()
	if err := web.Shutdown(patience); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

func newServer(o Options) *server {
	c := o.Config
	s := &server{
		Options: o, mux: http.NewServeMux(), meters: newMeters(o.Lanes), buffers: newBuffers(c.Serve),
		intake: &uploads.Intake{
			Store: o.Store, Retention: c.Uploads.Retention, FileBytes: c.Limits.InputBytes,
			QuotaBytes: c.Uploads.QuotaBytes, QuotaFiles: c.Uploads.QuotaFiles,
		},
	}
	s.document, s.mcp = sync.OnceValues(s.openAPI), s.newMCP()
	s.register()
	return s
}

func (s *server) sweep(ctx context.Context) {
	for {
		if err := uploads.Sweep(ctx, s.Store); err != nil && ctx.Err() == nil {
			slog.Warn("expired uploads were not removed", "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(sweepEvery, max(s.Config.Uploads.Retention, time.Second))):
		}
	}
}
