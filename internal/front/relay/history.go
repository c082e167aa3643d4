package relay

import (
	"bytes"
	"fmt"

	"github.com/mayfly-sandbox/mayfly"
)

// A history delivers events, but for those that the client has had from an earlier attempt at the code.
//
// If the new attempt does not repeat the old one, say because it draws other random numbers, the client has been shown
// something untrue. It is then told so on stderr, and gets all of the new attempt's output.
type history struct {
	deliver func(mayfly.Event)

	shown   transcript     // what the client has
	current transcript     // what this attempt has given
	skipped []mayfly.Event // the events of this attempt that the client had already
	reason  string         // why this attempt was started
}

// A transcript holds each stream apart, because engines differ in how they interleave them. A display is the text of
// its richest form.
type transcript map[mayfly.EventKind][]byte

func newHistory(deliver func(mayfly.Event)) *history {
	return &history{deliver: deliver, shown: transcript{}, current: transcript{}}
}

func (h *history) add(event mayfly.Event) {
	if event.Kind == mayfly.EventEscalated {
		h.current = transcript{}
		h.skipped = nil
		h.reason = event.Text
		return
	}

	content := []byte(event.Text)
	if event.Display != nil {
		content = fmt.Appendf(nil, "%s %d %s", event.Display.MIME, len(event.Display.Data), event.Display.Data)
	}
	ahead := h.shown[event.Kind][len(h.current[event.Kind]):]
	h.current[event.Kind] = append(h.current[event.Kind], content...)

	switch {
	case len(ahead) == 0:
		h.show(event)
	case bytes.HasPrefix(ahead, content):
		h.skipped = append(h.skipped, event)
	case bytes.HasPrefix(content, ahead):
		h.skipped = append(h.skipped, mayfly.Event{Kind: event.Kind, Text: event.Text[:len(ahead)]})
		event.Text = event.Text[len(ahead):]
		h.show(event)
	default:
		h.skipped = append(h.skipped, event)
		h.startAgain()
	}
}

// show delivers an event that brings the client level with this attempt, in the event's stream.
func (h *history) show(event mayfly.Event) {
	h.shown[event.Kind] = h.current[event.Kind]
	if h.reason != "" {
		h.skipped = append(h.skipped, event) // it would have to be shown again too
	}
	h.deliver(event)
}

func (h *history) startAgain() {
	note := fmt.Sprintf("\n[The code started again (%s). Ignore the output above.]\n", h.reason)
	h.deliver(mayfly.Event{Kind: mayfly.EventStderr, Text: note})
	events := h.skipped
	h.shown = transcript{}
	h.add(mayfly.Event{Kind: mayfly.EventEscalated})
	for _, event := range events {
		h.add(event)
	}
}

// finish deals with a last attempt that gave less than the client has had.
func (h *history) finish() {
	for kind, content := range h.shown {
		if len(content) > len(h.current[kind]) {
			h.startAgain()
			return
		}
	}
}
