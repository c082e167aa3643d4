// Package engines says what it takes to run untrusted Python.
//
// An engine knows nothing of policy or users. It keeps its promises against code
// that no screen has seen, and package enginetest checks that it does.
package engines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// An Engine runs each job in a sandbox that has run nothing before, has no
// network, and is destroyed afterwards. It is safe for concurrent use.
type Engine interface {
	Info() Info

	// Run returns whatever the code did as an Outcome. The error is for a
	// cancelled context or a fault of the host. Passing the context's deadline
	// is a [Timeout], like passing the job's own limit. A panic in anything that
	// the job holds is returned as a [*PanicError].
	Run(ctx context.Context, job Job) (Outcome, error)

	// Close ends the runs in progress and frees what the engine holds.
	Close() error
}

// A Remote is an engine whose runs take place on other machines, which come and go.
type Remote interface {
	Engine

	// Find brings Info up to date, or says why no machine is there.
	Find(ctx context.Context) error
}

// A LostError comes with [ErrUnavailable] when the machine that had a job went away, so
// that another might do better. The sandbox then tries again, in the time that is left.
type LostError struct {
	Cause error
	After time.Duration // from when the machine had the job
}

func (e *LostError) Error() string { return "the run's worker was lost: " + e.Cause.Error() }

// A PanicError is a fault of the host: something panicked while it served the guest, such
// as the job's Ask or one of its readers and writers. The run is ended, and the engine
// can still be used.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // of the goroutine that panicked; it is for a log, and not for the code's author
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("the host panicked during a run: %v", e.Value)
}

// ErrClosed is the error of a run that Close ended, or that came after it.
var ErrClosed = errors.New("the engine is closed")

// ErrUnavailable is the cause of an error when something that an engine depends on, such as
// Docker, is not there.
var ErrUnavailable = errors.New("is unavailable")

// Info is what an engine offers to code.
type Info struct {
	Name      string   `json:"name"`
	Python    string   `json:"python"`    // such as "3.13.5"
	Modules   []string `json:"modules"`   // the top-level modules that can be imported, sorted
	Packages  []string `json:"packages"`  // those of them that are public and not in the standard library
	Isolation string   `json:"isolation"` // how each run gets a new sandbox, in a few words
	Threads   bool     `json:"threads"`
	Processes bool     `json:"processes"`
	MaxMemory int64    `json:"max_memory_bytes,omitempty"` // the most it can give a run; 0 if it has no ceiling
}

// A Job is code to run, and all that the code may touch. Its writers and function
// are never used concurrently. Nothing of it is used after Run returns, except that
// a Read that is blocked when the run ends is left to finish.
type Job struct {
	Code   string
	Inputs []Input
	Limits Limits

	// Options are for the runner, the Python that starts the code. An engine only
	// passes them on, but see [HomeOption]. Their names are mayfly's own, and may change.
	Options map[string]string

	Stdin          io.Reader // nil is empty
	Stdout, Stderr io.Writer // get raw output as it comes, without limit; nil discards

	// Ask answers the guest when it asks the host for something by name. Both
	// arguments are hostile, and the guest sees an error's text. It must return
	// promptly once ctx is done. Nil refuses.
	Ask func(ctx context.Context, name string, request []byte) ([]byte, error)

	// Clock, if set, measures Limits.Time, and leaves out the time for which Ask waits on
	// something that is not the code's own work. [Job.WithTimeLimit] reads it.
	Clock Clock

	// Gauge, if set, may be called once before the code starts. It is given a function that says how many bytes of
	// memory the sandbox has to itself, which is called only from within Ask. A sandbox that gives none is taken to
	// have all of Limits.Memory.
	Gauge func(read func() int64)

	// Memory, if set, lets the sandbox share Limits.Memory with what Ask keeps for it.
	Memory *MemoryUse

	// Tenant says whose job it is. An engine that runs several sandboxes in one child process gives each tenant a
	// child of its own.
	Tenant string

	// Identify, if set, lets an engine keep what it has worked out from one of the Inputs, for later jobs of the same
	// tenant whose input has the same id. It may keep that only if the input is still unchanged afterwards.
	Identify func(name string) (id string, unchanged bool, err error)
}

// A MemoryUse is how many bytes of a job's memory limit each side takes. An engine may ignore it.
type MemoryUse struct {
	Sandbox atomic.Int64 // the engine sets it before each call of Ask
	Host    atomic.Int64 // Ask sets it
}

// HomeOption in [Job.Options] asks for /home/user to be a link to /mnt/data.
const HomeOption = "home"

// A Clock is a run's own time, which can stand still.
type Clock interface {
	// WithLimit returns a context that ends when the run's time is used up. Its
	// [context.Cause] is then [context.DeadlineExceeded]. An engine calls it once its
	// sandbox is ready, and cancels the context when the code has ended. Only the time
	// between the two can be the code's.
	WithLimit(ctx context.Context) (context.Context, context.CancelFunc)
}

// WithTimeLimit returns a context that ends at the job's time limit. Its [context.Cause]
// is then [context.DeadlineExceeded]. An engine calls it as the code starts.
func (j Job) WithTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if j.Clock != nil {
		return j.Clock.WithLimit(ctx)
	}
	return context.WithTimeout(ctx, j.Limits.Time)
}

// MaxRequest is the most bytes that a guest can pass to [Job.Ask] at once.
const MaxRequest = 64 << 20

// An Input is a file that the code finds in /mnt/data. It is read in place. If its name is
// decomposed (NFD, as on a Mac), the code also finds it by the composed spelling.
type Input struct {
	Name    string // a relative, slash-separated path, as [io/fs.ValidPath] has it
	Size    int64
	Content io.ReaderAt
}

// Limits bound a run. Zero allows none: there is no way to say "unlimited".
type Limits struct {
	Time         time.Duration
	Memory       int64 // bytes
	Processes    int   // at once, in an engine that has them
	WrittenBytes int64 // in /mnt/data and /tmp: together, or in each
	WrittenFiles int   // files, folders and links
	Value        int64 // bytes in each text of the value and of the exception
	Displays     int
	DisplayBytes int64 // in all

	// ClockStep is how far the guest's clocks move at once, in an engine that serves
	// them itself. Zero leaves them exact.
	ClockStep time.Duration

	// Paused is how long the job's [Clock] may stand still for the answers of tools. It is for an engine that ends a
	// sandbox by other means too, in case the host hangs.
	Paused time.Duration
}

// Status says how a run ended.
type Status string

// The ways in which an engine can see a run end.
const (
	Success      Status = "success"
	Failed       Status = "failed"
	Timeout      Status = "timeout"
	OutOfMemory  Status = "out_of_memory"
	ProcessLimit Status = "process_limit"
)

// An Outcome is raw. It is within the job's limits and well formed, but the guest
// chose its contents, and nothing in it has been sanitized.
type Outcome struct {
	Status     Status
	ExitCode   int
	Value      *Value     // nil if the code did not end in an expression, or in None
	Exception  *Exception // never nil if the status is Failed
	Displays   []Display
	Files      []File   // made or changed in /mnt/data, sorted by name
	Truncated  []string // what lost its end: any of "value", "error", "displays" and "files"
	PeakMemory int64    // bytes

	// Trapped means that the interpreter itself crashed, by a WebAssembly trap or a
	// signal, so the same code might work on another. The status is then Failed. No
	// exit code that the code chooses sets it.
	Trapped bool

	// Lost means that the process which had the sandbox died, for which the code may not be to blame. The status is
	// then Failed, and the outcome has nothing of the code's.
	Lost bool

	// Egress is what the host saw of attempts to use the network. It is the one field
	// that Run sets even when it returns an error.
	Egress []Egress
}

// An Egress is an attempt to use the network, which failed.
type Egress struct {
	Kind        string `json:"kind"` // "connect", "send" or "lookup"
	Destination string `json:"destination"`
	Outside     bool   `json:"outside"` // it was aimed past the sandbox's own loopback
	Count       int    `json:"count"`
}

// A Value is the code's last expression.
type Value struct {
	Text string // its repr
	JSON []byte // valid JSON, or nil
}

// An Exception is why the code failed.
type Exception struct {
	Type, Message string
	Line          int // in the job's code; 0 if unknown
	Traceback     string
}

// A Display is rich output, such as a figure.
type Display struct {
	MIME string
	Data []byte
}

// A File is a regular file that the code left behind.
type File struct {
	Name string // as for [Input]
	Data []byte
}
