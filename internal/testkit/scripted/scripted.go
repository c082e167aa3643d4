// Package scripted is an engine that follows a Go function in place of Python, so that the pipeline's tests need no
// runtime, and can make a guest do what real code would do only by accident or malice.
package scripted

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// A Script is what a guest does once its code has been screened.
type Script func(*Guest) (engines.Outcome, error)

// Succeed is a script that does nothing.
func Succeed(*Guest) (engines.Outcome, error) { return engines.Outcome{Status: engines.Success}, nil }

// An Engine runs its script for each job. Like the real runner, it first has the code screened if the job asks for
// that. It understands only lines of the form "import name".
type Engine struct {
	Offer  engines.Info
	Script Script // nil is [Succeed]
	// SkipScreen makes it a guest that ignores the job's order to have the code screened.
	SkipScreen bool

	mutex  sync.Mutex
	ran    []engines.Job
	closed bool
}

// Info returns the offer.
func (e *Engine) Info() engines.Info { return e.Offer }

// Run follows the script, within the job's time.
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	if e.Closed() {
		return engines.Outcome{}, engines.ErrClosed
	}
	limited, cancel := job.WithTimeLimit(ctx)
	defer cancel()

	outcome, err := e.follow(&Guest{Context: limited, Job: job})
	switch cause := context.Cause(limited); {
	case errors.Is(cause, context.DeadlineExceeded):
		return engines.Outcome{Status: engines.Timeout, ExitCode: 137, Egress: outcome.Egress}, nil
	case cause != nil:
		return engines.Outcome{Egress: outcome.Egress}, cause
	default:
		return outcome, err
	}
}

func (e *Engine) follow(guest *Guest) (engines.Outcome, error) {
	scripts, mustScreen := guest.Job.Options["screen"]
	if mustScreen && !e.SkipScreen {
		if err := guest.screen(scripts); err != nil {
			return engines.Outcome{}, err
		}
	}

	e.mutex.Lock()
	e.ran = append(e.ran, guest.Job)
	e.mutex.Unlock()
	if e.Script == nil {
		return Succeed(guest)
	}
	return e.Script(guest)
}

// Ran returns the jobs whose script was started. A job that was stopped at the screen is not among them.
func (e *Engine) Ran() []engines.Job {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.ran
}

// Close makes later runs fail.
func (e *Engine) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.closed = true
	return nil
}

// Closed reports whether Close was called.
func (e *Engine) Closed() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.closed
}

// A Guest is a script's view of its run.
type Guest struct {
	Context context.Context // ends when the guest is stopped, or its time is up
	Job     engines.Job
}

// Ask asks the host a question.
func (g *Guest) Ask(name, request string) (string, error) {
	answer, err := g.Job.Ask(g.Context, name, []byte(request))
	return string(answer), err
}

// Print writes to stdout.
func (g *Guest) Print(text string) { _, _ = io.WriteString(g.Job.Stdout, text) }

// Spin returns when the guest is stopped, as code that loops for ever does.
func (g *Guest) Spin() (engines.Outcome, error) {
	<-g.Context.Done()
	return engines.Outcome{}, nil
}

// screen sends the outlines of the code and of the named inputs.
func (g *Guest) screen(scripts string) error {
	outlines := [][]byte{outline(g.Job.Code)}
	for name := range strings.SplitSeq(scripts, "\x00") {
		if name != "" {
			outlines = append(outlines, outline(g.read(name)))
		}
	}
	_, err := g.Job.Ask(g.Context, "screen", frame.Pack(outlines...))
	return err
}

func (g *Guest) read(name string) string {
	for _, input := range g.Job.Inputs {
		if input.Name == name {
			content, _ := io.ReadAll(io.NewSectionReader(input.Content, 0, input.Size))
			return string(content)
		}
	}
	return ""
}
