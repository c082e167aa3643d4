package pipeline

import (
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

func newOutput(sanitizer Sanitizer, limit int64, stream func(EventKind, string)) *output {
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
		emit = func(text string) { o.relay.send(kind, text) }
	}
	kept := capture.NewOutput(o.limit, emit)
	return channel{raw: sanitize(kept), kept: kept}
}

// restart drops the output so far, and tells the stream why.
func (o *output) restart(reason string) {
	o.openChannels()
	if o.relay != nil {
		o.relay.send(EventEscalated, reason)
	}
}

func (c channel) finish() (text string, truncated bool) {
	_ = c.raw.Close() // a capture.Output never fails
	return c.kept.Finish()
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
	kind EventKind
	text strings.Builder
}

func newRelay(deliver func(EventKind, string)) *relay {
	r := &relay{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for range r.wake {
			for _, event := range r.take() {
				deliver(event.kind, event.text.String())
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

// send joins the text to the last event that is waiting, if that is of the same kind.
func (r *relay) send(kind EventKind, text string) {
	r.mutex.Lock()
	if n := len(r.waiting); n == 0 || r.waiting[n-1].kind != kind {
		r.waiting = append(r.waiting, &pendingEvent{kind: kind})
	}
	r.waiting[len(r.waiting)-1].text.WriteString(text)
	r.mutex.Unlock()

	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *relay) close() {
	close(r.wake)
	<-r.done
}
