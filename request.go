package mayfly

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

// The values of [Request.Engine], besides the names of [Options.Engines]. A [Result] never has the first.
const (
	EngineAuto   = "auto"
	EngineWasm   = "wasm"
	EngineGVisor = "gvisor"
)

// LocalUser is the user of a request that names none. Attempts at the network never get it banned.
const LocalUser = pipeline.LocalUser

// A Request is code to run. Only Code is required.
type Request struct {
	// Code runs as __main__ in /mnt/data, where it finds Files.
	Code  string
	Files []File

	// Stdin is the code's standard input. StdinReader, if set, follows it, and is read
	// only as the code asks. A Read that is blocked when the run ends is left to finish.
	Stdin       string
	StdinReader io.Reader

	// Engine is empty or "auto" to let the router choose.
	Engine string

	// Timeout and Memory, in bytes, lower the configured limits. Zero, or more than
	// those, means those.
	Timeout time.Duration
	Memory  int64

	// MaxTimeout and MaxMemory are for a server, to pass on the limits of its client's [Key]. They hold whatever
	// Timeout and Memory say. Zero is no further limit.
	MaxTimeout time.Duration
	MaxMemory  int64

	// User is who the run is for. Empty means "local". A slash puts one user beneath
	// another: a ban or a pin on "app" also holds for "app/ana".
	User string

	// Tenant says which runs may share a child process, where wasm.isolation has them: only those with the same
	// tenant. A server gives the ID of the request's key.
	Tenant string

	// Notebook names one of the user's notebooks, which is made if there is none. The run
	// finds the data, imports, definitions and files of its earlier steps.
	Notebook string

	// Script takes the code for plain Python. Otherwise it may be written as for a notebook's cell: with magics, in a
	// Markdown fence, indented as a whole, or with a last semicolon that hides its value.
	Script bool

	// Bundles gives the value and each display a [Bundle], which has all of its forms, as a Jupyter client expects.
	Bundles bool

	// Stream, if set, gets the result's stdout and stderr as they come. It is called
	// from one goroutine, in order, and Run waits for the last call. A slow Stream
	// does not slow the code.
	Stream func(Event)

	// Slot, if set, is the run's share of a limited number of workers.
	Slot Slot

	// Workspace gives the code environment variables, a folder to start in, or another notebook's files.
	Workspace Workspace

	// DataForms adds to the [Bundle] of a DataFrame its columns, as [TableForm], and to that of a matplotlib figure
	// what it plots, as [ChartForm]. A form is left out if it would take these past a quarter of limits.display_bytes.
	DataForms bool

	// Tools are the application's functions that the code may call, each as a global of its name. A request that has
	// none has no way out of its sandbox. No call is made twice, even if the code is started again on another engine.
	Tools []Tool

	// Dispatch answers for the tools that have no Func, such as those that another process has. It is given the calls
	// that are pending together, once Stream has had the output before them, and returns a result for each. Its error
	// is the error of them all. Its context is as for [Tool.Func].
	Dispatch func(ctx context.Context, runID string, calls []ToolCall) ([]ToolResult, error)

	// Logger, if set, gets the run's line in place of [Sandbox.RunLogger]. Use [slog.Logger.With] to add to that line,
	// such as the ID of the request that your program is answering.
	Logger *slog.Logger
}

// A Slot lets a server bound how many runs work at once. A run holds its slot only while it has work to do, and
// releases it while it waits: for its notebook's turn, for a runtime to load, for Docker, for a tool, or for a
// cluster's store. The time spent in Acquire does not count against the code's time limit.
//
// Calls never overlap. The run may still hold the slot when it returns, so its caller releases it then.
type Slot interface {
	// Acquire waits until the run may work on the named engine, having given up any place that it had for
	// another. It returns at once if the run holds such a place already. To refuse the run, it returns an error
	// that wraps [ErrBusy].
	Acquire(ctx context.Context, engine string) error

	// Release gives up the run's place. It does nothing if the run has none.
	Release()
}

// A File is an input. The code can read it, and change or remove a copy of its own.
type File struct {
	// Name is its relative path in /mnt/data. With Path, it defaults to Path's last part.
	Name string
	// Data is its content, unless Path names a file of the host, which is read in place.
	Data []byte
	Path string
	// ID, in place of both, names a file that the request's user uploaded to a server
	// with the same store. Name then defaults to the upload's.
	ID string

	// KeepEdits is for a program that sends the same files with every step of a notebook. If the notebook was last
	// given this name with this very content, the code finds the file as the earlier steps left it: changed, or
	// removed. Without KeepEdits, or if the content differs, the file replaces the notebook's.
	KeepEdits bool
}

// An Event is something that a run streams.
type Event struct {
	Kind    EventKind
	Text    string
	Display *Display // only of EventDisplay
}

// EventKind says what an [Event] is. Ignore kinds that you do not know.
type EventKind string

// The kinds of event. The texts of each stream add up to that field of the result.
const (
	EventStdout EventKind = "stdout"
	EventStderr EventKind = "stderr"
	// EventEscalated means that the code is starting again on another runtime or engine, for the
	// reason in its text. In a cluster it also does when its worker is lost.
	// Discard the events before it.
	EventEscalated EventKind = "escalated"
	// EventDisplay has one of the result's displays. It comes in order with the text, if Bundles is set.
	EventDisplay EventKind = "display"
)
