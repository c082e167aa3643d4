package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// holdBack is how long the first output waits. What has been printed cannot be taken
// back if the run escalates, and most that do, do so at once.
const holdBack = 250 * time.Millisecond

// A display shows a run to a person.
type display struct {
	mutex   sync.Mutex
	held    []mayfly.Event
	live    bool              // events are printed as they come
	midLine map[*os.File]bool // whether a stream's last line has yet to end
	err     error             // the first that printing had
}

func newDisplay() *display {
	return &display{midLine: map[*os.File]bool{}}
}

func (d *display) show(event mayfly.Event) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	switch {
	case d.live:
		d.print(event)
	case event.Kind == mayfly.EventEscalated:
		d.held = nil
		d.live = true
	default:
		d.held = append(d.held, event)
		if len(d.held) == 1 {
			time.AfterFunc(holdBack, d.goLive)
		}
	}
}

// goLive prints what has been held back, and holds back no more.
func (d *display) goLive() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, event := range d.held {
		d.print(event)
	}
	d.held = nil
	d.live = true
}

func (d *display) print(event mayfly.Event) {
	switch event.Kind {
	case mayfly.EventStdout:
		d.write(os.Stdout, event.Text)
	case mayfly.EventStderr:
		d.write(os.Stderr, event.Text)
	case mayfly.EventEscalated:
		d.line(os.Stderr, "mayfly: "+event.Text+", and starts again in a container: ignore the output above")
	}
}

func (d *display) write(to *os.File, text string) {
	d.midLine[to] = !strings.HasSuffix(text, "\n")
	_, err := to.WriteString(harmless(text))
	d.err = cmp.Or(d.err, err)
}

// line writes text on lines of its own.
func (d *display) line(to *os.File, text string) {
	if d.midLine[to] {
		text = "\n" + text
	}
	d.write(to, strings.TrimSuffix(text, "\n")+"\n")
}

// finish prints what of the result was not streamed. It returns the first error of all the printing.
func (d *display) finish(result *mayfly.Result) error {
	for _, shown := range result.Displays {
		if shown.MIME == "text/plain" {
			d.line(os.Stdout, string(shown.Data))
		}
	}
	if result.Value != nil {
		d.line(os.Stdout, result.Value.Text)
	}
	if e := result.Error; e != nil {
		if e.Traceback != "" {
			d.line(os.Stderr, e.Traceback)
		}
		// The message may add advice, such as what to use in place of a module that is not there.
		tracebackSaysAll := e.Traceback != "" && strings.Contains(e.Traceback, e.Message)
		if result.Status != mayfly.StatusFailed || !tracebackSaysAll {
			d.line(os.Stderr, fmt.Sprintf("mayfly: %s: %s", result.Status, e.Message))
		}
	}
	if result.Notebook != nil {
		for _, left := range result.Notebook.LeftBehind {
			d.line(os.Stderr, oneLine(fmt.Sprintf("mayfly: %s is left behind: %s", left.Name, left.Reason)))
		}
	}
	if len(result.Truncated) > 0 {
		d.line(os.Stderr, "mayfly: cut at its limit: "+strings.Join(result.Truncated, ", "))
	}
	return d.err
}
