// Package relay passes a run's events to a client that expects a live kernel's. Such a client wants whole texts, and
// cannot take back output when the code starts again on another engine.
package relay

import (
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// gatherTime is how long an event waits for those that follow it. Python writes the parts of one print separately.
const gatherTime = 100 * time.Millisecond

// A Relay delivers events from a goroutine of its own, so that a slow client holds up no worker. The run's limits on
// output bound what it holds.
type Relay struct {
	deliver func(mayfly.Event)
	added   chan struct{} // has a value when there may be events to take
	closing chan struct{}
	closed  chan struct{}

	mutex   sync.Mutex
	waiting []mayfly.Event
}

// New returns a relay, which the caller closes. Deliver never gets [mayfly.EventEscalated].
func New(deliver func(mayfly.Event)) *Relay {
	r := &Relay{
		deliver: deliver,
		added:   make(chan struct{}, 1),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	go r.work()
	return r
}

// Add is for [mayfly.Request.Stream]. It never waits.
func (r *Relay) Add(event mayfly.Event) {
	r.mutex.Lock()
	if event.Kind == mayfly.EventEscalated {
		r.waiting = nil
	}
	r.waiting = append(r.waiting, event)
	r.mutex.Unlock()

	select {
	case r.added <- struct{}{}:
	default:
	}
}

// Close returns once all that was added has been delivered.
func (r *Relay) Close() {
	close(r.closing)
	<-r.closed
}

func (r *Relay) work() {
	defer close(r.closed)
	seen := newHistory(r.deliver)
	for open := true; open; {
		open = r.wait()
		for _, event := range joinTexts(r.take()) {
			seen.add(event)
		}
	}
	seen.finish()
}

// wait returns when there are events that have waited long enough, or false when the relay is closing.
func (r *Relay) wait() bool {
	select {
	case <-r.added:
	case <-r.closing:
		return false
	}
	select {
	case <-time.After(gatherTime):
		return true
	case <-r.closing:
		return false
	}
}

func (r *Relay) take() []mayfly.Event {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	events := r.waiting
	r.waiting = nil
	return events
}

func isText(event mayfly.Event) bool {
	return event.Kind == mayfly.EventStdout || event.Kind == mayfly.EventStderr
}

// joinTexts makes one event of each run of writes to the same stream.
func joinTexts(events []mayfly.Event) []mayfly.Event {
	var joined []mayfly.Event
	for len(events) > 0 {
		first := events[0]
		events = events[1:]
		if isText(first) {
			var text strings.Builder
			text.WriteString(first.Text)
			for len(events) > 0 && events[0].Kind == first.Kind {
				text.WriteString(events[0].Text)
				events = events[1:]
			}
			first.Text = text.String()
		}
		joined = append(joined, first)
	}
	return joined
}
