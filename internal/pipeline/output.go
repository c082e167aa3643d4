package pipeline

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly/internal/guest/capture"
)

// output takes a guest's raw stdout and stderr through the sanitizer, to the result and to the request's stream.
type output struct {
	sanitizer      Sanitizer
	limit          int64
	stdout, stderr channel
	relay          *relay // nil if nothing is streamed
}

// A channel is stdout or stderr.
type channel struct {
	raw  io.WriteCloser
	kept *capture.Output
}

func newOutput(sanitizer Sanitizer, limit int64, stream func(Event)) *output {
	o := &output{sanitizer: sanitizer, limit: limit}
	if stream != nil {
		o.relay = newRelay(stream)
	}
	o.openChannels()
	return o
}

func (o *output) openChannels() {
	o.stdout = o.newChannel(EventStdout, o.sanitizer.Output)
	o.stderr = o.newChannel(EventStderr, o.sanitizer.Diagnostics)
}

func (o *output) newChannel(kind EventKind, sanitize func(io.Writer) io.WriteCloser) channel {
	var emit func(string)
	if o.relay != nil {
		emit = func(text string) { o.relay.send(Event{Kind: kind, Text: text}) }
	}
	kept := capture.NewOutput(o.limit, emit)
	return channel{raw: sanitize(kept), kept: kept}
}

// restart drops the output so far, and tells the stream why.
func (o *output) restart(reason string) {
	o.openChannels()
	if o.relay != nil {
		o.relay.send(Event{Kind: EventEscalated, Text: reason})
	}
}

// show is for a run that has a stream.
func (o *output) show(display *Display) {
	o.relay.send(Event{Kind: EventDisplay, Display: display})
}

func (c channel) finish() (text string, truncated bool) {
	_ = c.raw.Close() // a capture.Output never fails
	return c.kept.Finish()
}

// held is how many bytes of output are in memory.
func (o *output) held() int64 { return o.stdout.kept.Held() + o.stderr.kept.Held() }

// flush waits until the stream has had what there is so far, or the context ends.
func (o *output) flush(ctx context.Context) {
	if o.relay == nil {
		return
	}
	select {
	case <-o.relay.mark():
	case <-ctx.Done():
	}
}

// close waits until the stream has had everything.
func (o *output) close() {
	if o.relay != nil {
		o.relay.close()
	}
}

// A relay stands between a guest and a consumer that may be slow. The limit on output bounds what it holds.
type relay struct {
	mutex   sync.Mutex
	waiting []*pendingEvent
	wake    chan struct{}
	done    chan struct{}
}

type pendingEvent struct {
	kind    EventKind
	text    strings.Builder
	display *Display
	reached chan struct{} // if it is set, this is no event, but a mark
}

func newRelay(deliver func(Event)) *relay {
	r := &relay{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for range r.wake {
			for _, event := range r.take() {
				if event.reached != nil {
					close(event.reached)
					continue
				}
				deliver(Event{Kind: event.kind, Text: event.text.String(), Display: event.display})
			}
		}
	}()
	return r
}

func (r *relay) take() []*pendingEvent {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	events := r.waiting
	r.waiting = nil
	return events
}

// send joins a text to the last event that is waiting, if that is of the same kind.
func (r *relay) send(event Event) {
	r.mutex.Lock()
	n := len(r.waiting)
	if n == 0 || r.waiting[n-1].kind != event.Kind || event.Display != nil {
		r.waiting = append(r.waiting, &pendingEvent{kind: event.Kind, display: event.Display})
	}
	r.waiting[len(r.waiting)-1].text.WriteString(event.Text)
	r.mutex.Unlock()
	r.notify()
}

// mark returns a channel that is closed once the events so far have been delivered.
func (r *relay) mark() <-chan struct{} {
	reached := make(chan struct{})
	r.mutex.Lock()
	r.waiting = append(r.waiting, &pendingEvent{reached: reached})
	r.mutex.Unlock()
	r.notify()
	return reached
}

func (r *relay) notify() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *relay) close() {
	close(r.wake)
	<-r.done
}
