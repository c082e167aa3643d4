package api

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	eventStream = "text/event-stream"

	// keepAlive is shorter than proxies wait for a silent reply.
	keepAlive = 15 * time.Second
)

func wantsStream(request *http.Request) bool {
	return slices.ContainsFunc(request.Header.Values("Accept"), func(types string) bool {
		return strings.Contains(types, eventStream)
	})
}

// stream runs the request, and replies with server-sent events. It sends no header until it has something to say, so
// that a refusal keeps its status.
func stream(x *web.Exchange, request mayfly.Request) error {
	pending := &backlog{added: make(chan struct{}, 1)}
	request.Stream = pending.add
	ended := startRun(x, request)

	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-pending.added:
			sendEvents(x, pending.takeAll())
		case <-ticker.C:
			send(x, []byte(":\n\n"))
			x.Flush()
		case end := <-ended:
			sendEvents(x, pending.takeAll())
			return sendEnding(x, end)
		}
	}
}

// An ending is what a run returned.
type ending struct {
	result *mayfly.Result
	err    error
}

// startRun runs the request in a goroutine.
func startRun(x *web.Exchange, request mayfly.Request) <-chan ending {
	ended := make(chan ending, 1)
	go func() {
		var end ending
		end.err = web.Recovering(func() (err error) {
			end.result, err = x.Run(request)
			return err
		})
		ended <- end
	}()
	return ended
}

// sendEnding sends the last event. If the run failed before anything was sent, it returns the error instead.
func sendEnding(x *web.Exchange, end ending) error {
	if end.err == nil {
		sendEvent(x, "result", end.result)
		return nil
	}
	if x.Replied() {
		sendError(x, end.err)
	}
	return end.err
}

func sendEvents(x *web.Exchange, events []mayfly.Event) {
	if len(events) == 0 {
		return
	}
	for _, event := range events {
		sendEvent(x, string(event.Kind), map[string]string{"text": event.Text})
	}
	x.Flush()
}

func sendError(x *web.Exchange, err error) {
	sendEvent(x, "error", web.Failure{Error: *x.Problem(err)})
}

// sendEvent puts the data in JSON, where no text of the code's can start a line and so forge an event.
func sendEvent(x *web.Exchange, kind string, data any) {
	line, err := web.Encode(data)
	if err != nil {
		sendError(x, err)
		return
	}
	send(x, slices.Concat([]byte("event: "+kind+"\ndata: "), line, []byte("\n\n")))
}

func send(x *web.Exchange, text []byte) {
	if !x.Replied() {
		x.Header().Set("Content-Type", eventStream)
		x.Header().Set("Cache-Control", "no-store")
		x.Header().Set("X-Accel-Buffering", "no") // nginx would otherwise hold the events back
	}
	_, _ = x.Write(text) // a write that fails ends the request's context, and so the run
}

// A backlog keeps events for a client that may be slow, so that the client holds up no worker. The limit on output
// bounds its size.
type backlog struct {
	mutex  sync.Mutex
	events []mayfly.Event
	added  chan struct{} // has a value when there may be events to take
}

// add leaves out displays, which the result has.
func (b *backlog) add(event mayfly.Event) {
	if event.Kind == mayfly.EventDisplay {
		return
	}
	b.mutex.Lock()
	b.events = append(b.events, event)
	b.mutex.Unlock()
	select {
	case b.added <- struct{}{}:
	default:
	}
}

func (b *backlog) takeAll() []mayfly.Event {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	events := b.events
	b.events = nil
	return events
}
