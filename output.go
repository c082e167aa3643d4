package mayfly

import (
	"io"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly/internal/guest/capture"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// output takes a guest's raw stdout and stderr to the result and the stream.
type output struct {
	sanitizer      *policy.Sanitizer
	limit          int64
	stdout, stderr channel
	relay          *relay // nil if nothing is streamed
}

type channel struct {
	raw  io.WriteCloser
	kept *capture.Output
}

func newOutput(sanitizer *policy.Sanitizer, limit int64, stream func(Event)) *output {
	o := &output{sanitizer: sanitizer, limit: limit}
	if stream != nil {
		o.relay = newRelay(stream)
	}
	o.open()
	return o
}

func (o *output) open() {
	open := func(kind EventKind, sanitize func(io.Writer) io.WriteCloser) channel {
		var emit func(string)
		if o.relay != nil {
			emit = func(text string) { o.relay.send(kind, text) }
		}
		kept := capture.NewOutput(o.limit, emit)
		return channel{sanitize(kept), kept}
	}
	o.stdout, o.stderr = open(EventStdout, o.sanitizer.Output), open(EventStderr, o.sanitizer.Diagnostics)
}

// restart drops what there has been.
func (o *output) restart(reason string) {
	if o.open(); o.relay != nil {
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

// A relay stands between a guest and a consumer that may be slow. The limit on
// output bounds what it holds.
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

func newRelay(deliver func(Event)) *relay {
	r := &relay{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for range r.wake {
			r.mutex.Lock()
			events := r.waiting
			r.waiting = nil
			r.mutex.Unlock()
			for _, event := range events {
				deliver(Event{event.kind, event.text.String()})
			}
		}
	}()
	return r
}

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
