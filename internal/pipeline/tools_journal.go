package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/tools"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// The ways in which a call ends, as [store.ToolCall] lists them.
const (
	callSucceeded = "success"
	callFailed    = "failed"
	callRefused   = "refused"
	callTimedOut  = "timeout"
	callCancelled = "cancelled"
)

// A call is one passage through the door.
type call struct {
	tools.Call // its arguments are dropped once it is settled
	size       int
	hash       [sha256.Size]byte

	number int // in the run, from 1
	group  int // the number of the first of the calls that were pending with it
	began  time.Time
	span   trace.Span

	status      string // empty until it is settled
	answer      tools.Answer
	resultBytes int
	took        time.Duration
}

func (c *call) settle(status string, answer tools.Answer) {
	c.status = status
	c.answer = answer
	c.took = time.Since(c.began)
	c.Arguments = nil
	if c.span.IsRecording() {
		annotateCall(c.span, c.record())
	}
	c.span.End()
}

func (c *call) record() store.ToolCall {
	return store.ToolCall{
		Name:            c.Name,
		Status:          c.status,
		ArgumentBytes:   int64(c.size),
		ArgumentsSHA256: hex.EncodeToString(c.hash[:]),
		ResultBytes:     int64(c.resultBytes),
		WallMS:          float64(c.took.Microseconds()) / 1000,
	}
}

// A journal is a run's calls, in order, with their answers.
type journal []*call

// add takes calls that are pending together.
func (j *journal) add(calls []*call) {
	group := len(*j) + 1
	now := time.Now()
	for _, each := range calls {
		*j = append(*j, each)
		each.number = len(*j)
		each.group = group
		each.began = now
	}
}

func (j journal) records() []store.ToolCall {
	var records []store.ToolCall
	for _, each := range j {
		records = append(records, each.record())
	}
	return records
}

// checkSettled returns an error if a call was cut off, so that there is no answer to give to a later attempt.
func (j journal) checkSettled() error {
	for _, each := range j {
		if each.status == callCancelled {
			return fmt.Errorf("the run lost its worker during a call of %s, which may or may not have had its effect, "+
				"so the code was not started again", each.Name)
		}
	}
	return nil
}

// A replay is the calls of earlier attempts that this attempt has yet to repeat.
type replay []*call

func (r replay) isOver() bool { return len(r) == 0 }

const startedAgain = "the code was started again in another sandbox, where it has to repeat its calls of tools exactly"

// repeat returns the recorded call that the code is making again. Order matters, since one call may have changed what
// the next would answer. It does not among calls that were pending together.
func (r *replay) repeat(asked *call) (*call, error) {
	next := (*r)[0]
	for i, recorded := range *r {
		if recorded.group != next.group {
			break
		}
		if recorded.Name == asked.Name && recorded.hash == asked.hash {
			copy((*r)[1:], (*r)[:i])
			*r = (*r)[1:]
			return recorded, nil
		}
	}

	difference := fmt.Sprintf("call %d was of %s, and is now of %s", next.number, next.Name, asked.Name)
	if next.Name == asked.Name {
		difference = fmt.Sprintf("call %d of %s now has other arguments", next.number, next.Name)
	}
	return nil, fmt.Errorf("%s, but %s. That call was not made. %s", startedAgain, difference, replayRemedy)
}

const replayRemedy = "Import all that the code needs at its top, " +
	"and keep the time, random values and the order of sets out of its calls"

// checkOver returns an error if the code has ended without a call that it had made before, and whose effect its result
// therefore leaves out.
func (r replay) checkOver() error {
	if r.isOver() {
		return nil
	}
	return fmt.Errorf("%s, but it ended without call %d, of %s, which had been made. %s",
		startedAgain, r[0].number, r[0].Name, replayRemedy)
}

// failedBy ends the run of code that cannot go on without the risk of a call being made twice.
func (a attempt) failedBy(cause error) attempt {
	a.event = policy.Event{Kind: policy.Finished}
	a.outcome.Status = engines.Failed
	a.outcome.ExitCode = 1
	a.outcome.Value = nil
	a.outcome.Exception = &engines.Exception{Type: "ToolError", Message: cause.Error()}
	return a
}
