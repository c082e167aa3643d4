package pipeline

import (
	"context"
	"io"
	"log/slog"
	"time"
)

const (
	// LocalUser is the user of a request that names none.
	LocalUser = "local"
	// autoEngine leaves the choice of engine to the router.
	autoEngine = "auto"
)

// A Request is code to run. Package mayfly explains the fields of this and the other types that it has too.
type Request struct {
	Code        string
	Files       []File
	Stdin       string
	StdinReader io.Reader
	Engine      string
	Timeout     time.Duration
	Memory      int64
	MaxTimeout  time.Duration
	MaxMemory   int64
	User        string
	Tenant      string
	Notebook    string
	Script      bool
	Bundles     bool
	Stream      func(Event)
	Slot        Slot
	Workspace   Workspace
	DataForms   bool
	Tools       []Tool
	Dispatch    DispatchFunc
	Logger      *slog.Logger

	// Reentrant says that the request's tools and its stream may start runs that need a worker of the same queue. The
	// run then never holds its own while it waits for them, since each could be waiting for the other.
	Reentrant bool
}

// A File is an input.
type File struct {
	Name string
	Data []byte
	Path string
	ID   string

	KeepEdits bool
}

// An Event is something that a run streams.
type Event struct {
	Kind    EventKind
	Text    string
	Display *Display
}

// EventKind says what is streamed.
type EventKind string

// The kinds of event.
const (
	EventStdout    EventKind = "stdout"
	EventStderr    EventKind = "stderr"
	EventEscalated EventKind = "escalated"
	EventDisplay   EventKind = "display"
)

// A Slot is a run's share of a limited number of workers.
type Slot interface {
	Acquire(ctx context.Context, engine string) error
	Release()
}

// unlimited is the slot of a request that has none.
type unlimited struct{}

func (unlimited) Acquire(context.Context, string) error { return nil }
func (unlimited) Release()                              {}
