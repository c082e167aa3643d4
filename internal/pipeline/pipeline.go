package pipeline

import (
	"log/slog"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Args are all that a pipeline depends on.
type Args struct {
	Targets   targets.List
	Rules     policy.Rules
	Sanitizer Sanitizer
	Wheels    wheels.Set

	Store     store.Store
	Notebooks *notebook.Store
	Tables    *table.Cache
	Logger    *slog.Logger
	RunLogger *slog.Logger // for the line of each run; nil is none

	// JailedTables, if set, has a job's tables read in a child process, and Tables is then not used.
	JailedTables func(engines.Job) tablehost.Host

	Limits Limits
	Audit  AuditSettings
	Bans   BanSettings
}

// Limits bound each run. Every int64 is a number of bytes.
type Limits struct {
	Job engines.Limits // a request may lower Time and Memory

	Code       int64
	Stdin      int64
	Output     int64
	InputBytes int64
	InputFiles int

	Tools ToolLimits
}

// AuditSettings say what is kept of each run.
type AuditSettings struct {
	Enabled bool // records go to the store
	Content bool // they hold the code and the error's message
	Remote  bool // the store is across a network
}

// BanSettings say what attempts at the network cost a user.
type BanSettings struct {
	Threshold int // attempts that earn a ban; zero bans nobody
	Duration  time.Duration
}

// A Pipeline is safe for concurrent use.
type Pipeline struct {
	Args
	descriptions []policy.Target // of the targets, before any has been checked
	digests      *digest.Cache
	signals      *signals

	waitingMemory budget // of the runs that wait for tools without a worker

	running sync.RWMutex // each run holds it for reading
	closed  bool
}

// New returns a pipeline, which now owns the targets.
func New(args Args) *Pipeline {
	return &Pipeline{
		Args:         args,
		descriptions: args.Targets.Descriptions(),
		digests:      digest.NewCache(),
		signals:      newSignals(),
	}
}

// Close ends the runs in progress, and returns once they have been recorded.
func (p *Pipeline) Close() error {
	err := p.Targets.Close()
	p.running.Lock()
	defer p.running.Unlock()
	p.closed = true
	return err
}
