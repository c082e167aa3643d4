package web

import (
	"context"
	"net/http"

	"github.com/mayfly-sandbox/mayfly"
)

// newSocketCounter counts the open websockets. Each keeps one of serve.connections for as long as its client likes, so
// they may have only a part of those, and one key's user a smaller part.
func newSocketCounter(config mayfly.ServeConfig) *counter {
	const (
		userFormat  = "this key's user is at its limit of %d websockets, which is half of serve.connections"
		totalFormat = "the server is at its limit of %d websockets, which is three quarters of serve.connections"
	)
	userLimit := max(1, config.Connections/2)
	totalLimit := max(1, config.Connections*3/4)
	return newCounter(
		userLimit, Refusal(http.StatusTooManyRequests, userFormat, userLimit),
		totalLimit, Refusal(http.StatusServiceUnavailable, totalFormat, totalLimit),
	)
}

// WaitForSockets returns nil once the handler of every websocket has returned. The HTTP server's own shutdown does not
// wait for those.
func (s *Site) WaitForSockets(ctx context.Context) error { return s.sockets.waitForNone(ctx) }
