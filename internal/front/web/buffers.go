package web

import (
	"sync"

	"github.com/mayfly-sandbox/mayfly"
)

// buffers count the bytes of the bodies and replies that are in memory.
type buffers struct {
	totalLimit int64
	userLimit  int64

	mutex  sync.Mutex
	total  int64
	byUser map[string]int64 // by the key's user
}

func newBuffers(config mayfly.ServeConfig) *buffers {
	return &buffers{
		totalLimit: config.BufferBytes,
		userLimit:  max(config.BufferBytes/2, config.RequestBytes),
		byUser:     map[string]int64{},
	}
}

// take counts the bytes if they fit, and reports whether they did. A small body is let in however much other users
// hold, since serve.connections bounds how many of those there can be.
func (b *buffers) take(user string, bytes int64, small bool) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.byUser[user]+bytes > b.userLimit {
		return false
	}
	if !small && b.total+bytes > b.totalLimit {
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

func (b *buffers) release(user string, bytes int64) {
	b.force(user, -bytes)
}

func (b *buffers) add(user string, bytes int64) {
	b.total += bytes
	b.byUser[user] += bytes
	if b.byUser[user] == 0 {
		delete(b.byUser, user)
	}
}
