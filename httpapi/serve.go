package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	maxHeaderBytes = 32 << 10
	idleTimeout    = 2 * time.Minute

	// gracePeriod is how long the requests that a drain has ended get to tell their clients so.
	gracePeriod = 2 * time.Second
)

// Listen opens serve.listen, with the settings' TLS and their limit on connections.
//
// It refuses an address beyond loopback while the state has no keys, unless serve.allow_public_without_keys is set. A
// cluster's server opens it whatever its store has, and lets no one in until there is a key.
func Listen(ctx context.Context, config mayfly.Config, state *mayfly.State) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", config.Serve.Listen)
	if err != nil {
		return nil, fmt.Errorf("serve.listen: %w", err)
	}
	if !address.IP.IsLoopback() {
		if err := checkPublic(ctx, config, state); err != nil {
			return nil, err
		}
	}
	security, err := tlsConfig(config.Serve)
	if err != nil {
		return nil, err
	}

	plain, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	listener := netutil.LimitListener(plain, config.Serve.Connections)
	if security == nil {
		return listener, nil
	}
	return tls.NewListener(listener, security), nil
}

func checkPublic(ctx context.Context, config mayfly.Config, state *mayfly.State) error {
	if config.Cluster.NATSURL != "" || config.Serve.AllowPublicWithoutKeys {
		return nil
	}
	keys, err := state.Keys(ctx)
	if err != nil {
		return err
	}
	if len(keys) > 0 {
		return nil
	}
	const remedy = `make one with "mayfly keys create USER", listen on loopback, or set serve.allow_public_without_keys`
	return fmt.Errorf("there are no keys, so anyone who can reach %q could run code: %s", config.Serve.Listen, remedy)
}

// tlsConfig returns nil if the settings ask for plain HTTP.
func tlsConfig(config mayfly.ServeConfig) (*tls.Config, error) {
	if config.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("serve.tls_cert and serve.tls_key: %w", err)
	}
	// HTTP/1.1 has one request at a time on a connection, so serve.connections bounds the requests too.
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"http/1.1"}}, nil
}

// Serve answers on the listener until the context ends. It then lets the requests in progress finish, for up to
// serve.drain_timeout, and returns nil. It closes the listener, and leaves the sandbox open.
func Serve(ctx context.Context, listener net.Listener, sandbox *mayfly.Sandbox, options Options) error {
	address, isTCP := listener.Addr().(*net.TCPAddr)
	options.Loopback = isTCP && address.IP.IsLoopback()

	handler := New(sandbox, options)
	defer handler.Close()
	return handler.serve(ctx, listener)
}

func (h *Handler) serve(ctx context.Context, listener net.Listener) error {
	config := h.site.Config.Serve

	// Requests outlive the context, so that they can finish during the drain.
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler:           h,
		ReadHeaderTimeout: config.ClientTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          slog.NewLogLogger(h.site.Logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()

	failed := make(chan error, 1)
	go func() {
		failed <- server.Serve(listener)
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	h.Drain()
	timer := time.AfterFunc(config.DrainTimeout, endRequests)
	defer timer.Stop()
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), config.DrainTimeout+gracePeriod)
	defer cancel()
	_ = h.WaitForRuns(requests) // those that are left end with the handler
	err := server.Shutdown(drain)
	if err == nil {
		err = h.Wait(drain)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}
