// Package tablehost answers a guest's questions about tables: it reads files into columns, runs queries on them, and
// hands out the results a piece at a time.
//
// It takes only plain values, so that it can run in mayfly's own process or in a jailed child.
package tablehost

import (
	"context"
	"crypto/sha256"

	"golang.org/x/text/unicode/norm"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// A Host has the tables of one attempt. Its methods are not called concurrently.
type Host interface {
	// Answer takes a question for which [Answers] is true. Its errors are those of guest.Questions.
	Answer(ctx context.Context, name string, request []byte) ([]byte, error)
	// Survey reads an input, with options in JSON. If the file is to blame, the error is a [table.Error] or
	// [table.ErrMemory].
	Survey(ctx context.Context, input string, options []byte) (*Survey, error)
	// Peak returns the most bytes of memory that have counted against the attempt.
	Peak() int64
	// Close frees the tables.
	Close()
}

// A Reading is one way of reading one input.
type Reading struct {
	Input string
	Way   [sha256.Size]byte // a hash of the reader and its options
}

// A ReadFunc reads some of a table's columns.
type ReadFunc func(table.Wanted) (*table.Table, error)

// A Cache returns a table that has the wanted columns, and calls read for those that it lacks. Like read, it leaves the
// size of its table spent.
type Cache func(
	ctx context.Context, reading Reading, wanted table.Wanted, budget *table.Budget, read ReadFunc,
) (*table.Table, error)

// Args are what a session depends on.
type Args struct {
	Inputs []engines.Input
	Cache  Cache

	// MemoryLimit is the run's, in bytes. The tables may take what the sandbox has left of it, as Memory tells.
	MemoryLimit int64
	Memory      *engines.MemoryUse

	// OnPanic is told of a bug in a reader, after which the run goes on.
	OnPanic func(cause error, stack []byte)
}

// A Session is a [Host] that does the work itself.
type Session struct {
	args     Args
	budget   table.Budget
	opened   []*table.Table           // a guest's handle is an index of this
	readings map[Reading]*table.Table // all that has been read of each input, in each way
	uploaded []byte                   // a file that the guest is sending, which is charged to the budget
	result   pendingResult
	peak     int64 // the most of the budget that has been in use
}

// NewSession returns a session that has no tables yet.
func NewSession(args Args) *Session {
	return &Session{args: args, budget: table.Budget{Limit: args.MemoryLimit}, readings: map[Reading]*table.Table{}}
}

// Answer implements [Host].
func (s *Session) Answer(ctx context.Context, name string, request []byte) ([]byte, error) {
	s.budget.Limit = s.args.MemoryLimit - s.args.Memory.Sandbox.Load()
	answer, err := questions.Answer(ctx, s, name, request)
	held := min(s.budget.Used(), s.budget.Limit)
	s.args.Memory.Host.Store(held)
	s.peak = max(s.peak, held)
	return answer, err
}

// Peak implements [Host].
func (s *Session) Peak() int64 { return min(s.peak, s.args.MemoryLimit) }

// Close implements [Host]. The collector frees all that a session has.
func (s *Session) Close() {}

// fits reports whether the budget has some bytes left, for memory that is needed only for a moment.
func (s *Session) fits(bytes int64) bool { return s.budget.Used()+bytes <= s.budget.Limit }

func (s *Session) appendUpload(more []byte) error {
	// While append grows the slice, the old copy and the new are both in memory.
	if !s.fits(int64(len(s.uploaded) + 2*len(more))) {
		return table.ErrMemory
	}
	s.uploaded = append(s.uploaded, more...)
	return s.budget.Take(int64(len(more)))
}

func (s *Session) discardUpload() {
	s.budget.Refund(int64(len(s.uploaded)))
	s.uploaded = nil
}

// longestName is more than any input's name takes, in bytes.
const longestName = 4096

// FindInput takes an input's name, or its composed spelling as long as that can mean only one.
func FindInput(inputs []engines.Input, name string) (engines.Input, bool) {
	if len(name) > longestName { // It comes from the guest, and composing takes time.
		return engines.Input{}, false
	}
	composed := norm.NFC.String(name)
	var alike []engines.Input
	for _, input := range inputs {
		if input.Name == name {
			return input, true
		}
		if norm.NFC.String(input.Name) == composed {
			alike = append(alike, input)
		}
	}
	if len(alike) != 1 {
		return engines.Input{}, false
	}
	return alike[0], true
}
