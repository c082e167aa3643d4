package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"math/bits"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// refusedCode is the exit code of code that was not let run, as a shell has it.
const refusedCode = 126

// finish is the only way from what an engine returns to what a caller sees. All text passes the sanitizer here.
func (p *Pipeline) finish(ctx context.Context, r *run, e execution) *Result {
	ctx, span := p.signals.stage(ctx, "sanitize")
	defer span.End()

	outcome := e.last.outcome
	result := &Result{
		ID:        r.id,
		Status:    outcome.Status,
		ExitCode:  outcome.ExitCode,
		Engine:    e.plan.engine(),
		Route:     Route{Reason: p.Sanitizer.Text(e.plan.route.Reason), Escalated: e.plan.route.Escalated},
		Truncated: slices.Clone(outcome.Truncated),
		Value:     p.cleanValue(outcome, r.limits),
		Files:     p.cleanFileNames(outcome.Files),
	}
	p.addDisplays(result, outcome.Displays)

	failure, failed := p.describeFailure(ctx, r, e)
	switch {
	case e.plan.action == policy.Refuse:
		result.Status = e.plan.status
		result.ExitCode = refusedCode
	case outcome.Status == engines.Failed:
		result.Status, failure = p.advise(ctx, e.plan, failure)
	}
	invitesARetry := result.Status == Unavailable || outcome.Lost
	if invitesARetry && r.tools.made() > 0 {
		failure.Message += "; " + r.tools.aboutCallsMade()
	}
	if failed {
		result.Error = cleanError(r.sanitizer, failure, slices.Contains(outcome.Truncated, "error"))
	}

	var cut bool
	result.Stdout, cut = r.output.stdout.finish()
	if cut {
		result.Truncated = append(result.Truncated, "stdout")
	}
	result.Stderr, cut = r.output.stderr.finish()
	if cut {
		result.Truncated = append(result.Truncated, "stderr")
	}
	result.Usage = measure(r, outcome.PeakMemory+e.last.tables)
	return result
}

// describeFailure says why a run did not succeed, and names the limit that was in force if one ended it.
func (p *Pipeline) describeFailure(ctx context.Context, r *run, e execution) (failure Error, failed bool) {
	if e.plan.action == policy.Refuse {
		return e.plan.refusal, true
	}
	if x := e.last.outcome.Exception; x != nil {
		failure = Error{Type: x.Type, Message: x.Message, Line: x.Line, Traceback: x.Traceback}
	}
	switch e.last.outcome.Status {
	case engines.Failed:
		// The exception says it all.
	case engines.Timeout:
		failure.Type = "Timeout"
		failure.Message = fmt.Sprintf("the code was stopped at its time limit of %v: "+
			"look for a loop that never ends, or do less in one run", timeLimit(ctx, r))
	case engines.ProcessLimit:
		failure.Type = "ProcessLimit"
		failure.Message = fmt.Sprintf("the code was stopped for having more than its limit of %d processes: "+
			"use fewer workers, or threads", r.limits.Processes)
	case engines.OutOfMemory:
		failure.Type = "MemoryError"
		failure.Message = p.outOfMemoryMessage(r, e.plan)
	default:
		return Error{}, false
	}
	return failure, true
}

// timeLimit is the run's, or what the caller's deadline left of it.
func timeLimit(ctx context.Context, r *run) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return r.limits.Time
	}
	allowed := max(0, deadline.Sub(r.admitted))
	return min(r.limits.Time, allowed.Round(time.Millisecond))
}

// measure is as coarse as limits.clock_step asks.
func measure(r *run, memory int64) Usage {
	wall := time.Since(r.admitted)
	step := r.limits.ClockStep
	if step > 0 {
		wall = wall.Truncate(step) + step
	}
	if step > 0 && memory > 0 {
		memory = 1 << bits.Len64(uint64(memory-1)) // the next power of two
	}
	return Usage{WallMS: float64(wall.Microseconds()) / 1000, PeakMemoryBytes: memory}
}

func cleanError(sanitizer Sanitizer, failure Error, cut bool) *Error {
	failure.Type = sanitizer.diagnostic(failure.Type, cut)
	failure.Message = sanitizer.diagnostic(failure.Message, cut)
	failure.Traceback = sanitizer.diagnostic(failure.Traceback, cut)
	return &failure
}

func (p *Pipeline) cleanValue(outcome engines.Outcome, limits engines.Limits) *Value {
	raw := outcome.Value
	if raw == nil {
		return nil
	}
	// The flag is also set when only the JSON was too big. A cut text is within one character of the limit.
	cut := slices.Contains(outcome.Truncated, "value") && int64(len(raw.Text))+utf8.UTFMax > limits.Value
	value := &Value{Text: p.Sanitizer.data(raw.Text, cut)}

	// Where a secret was a number, or spanned values, what is left is no longer JSON.
	form := p.Sanitizer.Data(string(raw.JSON))
	unchanged := form == string(raw.JSON)
	if form != "" && (unchanged || json.Valid([]byte(form))) {
		value.JSON = json.RawMessage(form)
	}
	return value
}

// cleanFileNames takes secrets out of names, and numbers those that would then be the same as another.
func (p *Pipeline) cleanFileNames(raw []engines.File) []engines.File {
	files := slices.Clone(raw)
	taken := make(map[string]bool, len(files))
	for _, file := range files {
		taken[file.Name] = true
	}
	for i, file := range files {
		clean := p.Sanitizer.Data(file.Name)
		if clean == file.Name {
			continue
		}
		extension := path.Ext(clean)
		name := clean
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(clean, extension), n, extension)
		}
		taken[name] = true
		files[i].Name = name
	}
	slices.SortFunc(files, func(a, b engines.File) int { return strings.Compare(a.Name, b.Name) })
	return files
}
