package api

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	eventStream = "text/event-stream"
	// keepAlive is shorter than proxies wait for a silent reply.
	keepAlive = 15 * time.Second
)

func wantsStream(r *http.Request) bool {
	return slices.ContainsFunc(r.Header.Values("Accept"), func(types string) bool { return strings.Contains(types, eventStream) })
}

// A backlog keeps events for a client that may be slow, so that it holds no worker.
// The limit on output bounds it.
type backlog struct {
	mutex  sync.Mutex
	events []mayfly.Event
	wake   chan struct{}
}

func (b *backlog) add(event mayfly.Event) {
	b.mutex.Lock()
	b.events = append(b.events, event)
	b.mutex.Unlock()
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *backlog) sendTo(x *exchange) {
	b.mutex.Lock()
	events := b.events
	b.events = nil
	b.mutex.Unlock()
	for _, event := range events {
		x.event(string(event.Kind), map[string]string{"text": event.Text})
	}
	if len(events) > 0 {
		x.Flush()
	}
}

// stream sends no header until it has something to say, so that a refusal keeps its status.
func (s *server) stream(x *exchange, request mayfly.Request) (err error) {
	pending, done := &backlog{wake: make(chan struct{}, 1)}, make(chan struct{})
	request.Stream = pending.add
	var result *mayfly.Result
	go func() {
		defer close(done)
		result, err = s.execute(x, request)
	}()
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-pending.wake:
			pending.sendTo(x)
		case <-ticker.C:
			x.send([]byte(":\n\n"))
			x.Flush()
		case <-done:
			if pending.sendTo(x); err == nil {
				x.event("result", result)
			} else if x.status != 0 {
				x.event("error", failure{*x.problem(err)})
			}
			return err
		}
	}
}

// event puts its data in JSON, where no text of the code's can start a line.
func (x *exchange) event(kind string, data any) {
	line, err := jsonLine(data)
	if err != nil {
		x.event("error", failure{*x.problem(err)})
		return
	}
	x.send(slices.Concat([]byte("event: "+kind+"\ndata: "), line, []byte("\n")))
}

func (x *exchange) send(text []byte) {
	if x.status == 0 {
		x.Header().Set("Content-Type", eventStream)
		x.Header().Set("Cache-Control", "no-store")
		x.Header().Set("X-Accel-Buffering", "no") // for nginx
	}
	_, _ = x.Write(text) // a write that fails ends the request's context, and so the run
}
