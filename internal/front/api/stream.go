package api

import (
	"context"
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
func (all *toolRuns) stream(x *web.Exchange, request mayfly.Request) error {
	pending := &backlog{added: make(chan struct{}, 1)}
	request.Stream = pending.addOutput
	execute := func() (*mayfly.Result, error) { return x.Run(request) }
	if len(request.Tools) > 0 {
		r, withTools, err := all.begin(x, request, func(w waiting) { pending.add(event{kind: w.Status, data: w}) })
		if err != nil {
			return err
		}
		stopWatching := context.AfterFunc(x.Context(), func() { r.cancel(nil) })
		defer stopWatching()
		execute = withTools
	}
	ended := startRun(execute)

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

// work is a run that is ready to start.
type work = func() (*mayfly.Result, error)

// startRun does the work in a goroutine.
func startRun(execute work) <-chan ending {
	ended := make(chan ending, 1)
	go func() {
		var end ending
		end.err = web.Recovering(func() (err error) {
			end.result, err = execute()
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

func sendEvents(x *web.Exchange, events []event) {
	if len(events) == 0 {
		return
	}
	for _, each := range events {
		sendEvent(x, each.kind, each.data)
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
	events []event
	added  chan struct{} // has a value when there may be events to take
}

type event struct {
	kind string
	data any
}

// addOutput leaves out displays, which the result has.
func (b *backlog) addOutput(e mayfly.Event) {
	if e.Kind != mayfly.EventDisplay {
		b.add(event{kind: string(e.Kind), data: map[string]string{"text": e.Text}})
	}
}

func (b *backlog) add(e event) {
	b.mutex.Lock()
	b.events = append(b.events, e)
	b.mutex.Unlock()
	select {
	case b.added <- struct{}{}:
	default:
	}
}

func (b *backlog) takeAll() []event {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	events := b.events
	b.events = nil
	return events
}
