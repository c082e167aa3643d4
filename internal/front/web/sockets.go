package web

import (
	"context"
	"net/http"
	"sync"

	"github.com/mayfly-sandbox/mayfly"
)

// sockets count the open websockets. Each keeps one of serve.connections for as long as its client likes, so they may
// have only a part of those, and one key's user a smaller part.
type sockets struct {
	totalLimit int
	userLimit  int

	mutex  sync.Mutex
	total  int
	byUser map[string]int // by the key's user
	none   chan struct{}  // closed while there are no sockets
}

func newSockets(config mayfly.ServeConfig) *sockets {
	s := &sockets{
		totalLimit: max(1, config.Connections*3/4),
		userLimit:  max(1, config.Connections/2),
		byUser:     map[string]int{},
		none:       make(chan struct{}),
	}
	close(s.none)
	return s
}

// enter counts a socket, or refuses it. The caller calls leave once it is closed.
func (s *sockets) enter(user string) (leave func(), err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byUser[user] >= s.userLimit {
		const format = "this key's user is at its limit of %d websockets, which is half of serve.connections"
		return nil, Refusal(http.StatusTooManyRequests, format, s.userLimit)
	}
	if s.total >= s.totalLimit {
		const format = "the server is at its limit of %d websockets, which is three quarters of serve.connections"
		return nil, Refusal(http.StatusServiceUnavailable, format, s.totalLimit)
	}

	if s.total == 0 {
		s.none = make(chan struct{})
	}
	s.total++
	s.byUser[user]++
	return func() { s.leave(user) }, nil
}

func (s *sockets) leave(user string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.total--
	s.byUser[user]--
	if s.byUser[user] == 0 {
		delete(s.byUser, user)
	}
	if s.total == 0 {
		close(s.none)
	}
}

// WaitForSockets returns nil once the handler of every websocket has returned. The HTTP server's own shutdown does not
// wait for those.
func (s *Site) WaitForSockets(ctx context.Context) error {
	s.sockets.mutex.Lock()
	none := s.sockets.none
	s.sockets.mutex.Unlock()
	select {
	case <-none:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
