package mayfly

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// refusedCode is the exit code of code that was not let run, as a shell has it.
const refusedCode = 126

// result is the only way from what an engine returns to what a caller sees.
func (r *run) result(ctx context.Context, o engines.Outcome) *Result {
	_, span := r.signals.stage(ctx, "sanitize", "")
	defer span.End()
	res := &Result{
		ID: r.id, Status: Status(o.Status), ExitCode: o.ExitCode, Engine: r.plan.engine, Route: r.plan.route,
		Truncated: append([]string{}, o.Truncated...), Displays: []Display{}, Files: []ResultFile{},
		Error: r.failure(ctx, o), Value: r.value(o),
	}
	if p := r.plan; p.refusal != nil {
		res.Status, res.ExitCode, res.Error = p.status, refusedCode, new(*p.refusal)
	}
	r.advise(ctx, res)
	res.Route.Reason = r.sanitizer.Text(res.Route.Reason)
	if e := res.Error; e != nil {
		cut := slices.Contains(o.Truncated, "error")
		e.Type, e.Message, e.Traceback = r.diagnostic(e.Type, cut), r.diagnostic(e.Message, cut), r.diagnostic(e.Traceback, cut)
	}
	var cut bool
	if res.Stdout, cut = r.output.stdout.finish(); cut {
		res.Truncated = append(res.Truncated, "stdout")
	}
	if res.Stderr, cut = r.output.stderr.finish(); cut {
		res.Truncated = append(res.Truncated, "stderr")
	}
	for _, d := range o.Displays {
		if strings.HasPrefix(d.MIME, "text/") || strings.HasSuffix(d.MIME, "+xml") {
			d.Data = []byte(r.data(string(d.Data), false))
		}
		res.Displays = append(res.Displays, Display{MIME: d.MIME, Data: append([]byte{}, d.Data...)})
	}
	for _, f := range o.Files {
		if f.Data == nil {
			f.Data = []byte{} // or its JSON would be null
		}
		res.Files = append(res.Files, ResultFile{Name: f.Name, Size: int64(len(f.Data)), Data: f.Data})
	}
	res.Usage = r.usage(o.PeakMemory + r.csv.held())
	return res
}

// usage is as coarse as limits.clock_step asks.
func (r *run) usage(memory int64) Usage {
	wall := time.Since(r.admitted)
	if step := r.config.Limits.ClockStep; step > 0 {
		if wall = wall.Truncate(step) + step; memory > 0 {
			memory = 1 << bits.Len64(uint64(memory-1))
		}
	}
	return Usage{WallMS: float64(wall.Microseconds()) / 1000, PeakMemoryBytes: memory}
}

// failure names the limit that was in force, if one ended the run.
func (r *run) failure(ctx context.Context, o engines.Outcome) *Error {
	e := new(Error)
	if x := o.Exception; x != nil {
		*e = Error{Type: x.Type, Message: x.Message, Line: x.Line, Traceback: x.Traceback}
	}
	switch o.Status {
	case engines.Timeout:
		limit := r.bounds.Time
		if deadline, ok := ctx.Deadline(); ok {
			limit = min(limit, max(0, deadline.Sub(r.admitted)).Round(time.Millisecond))
		}
		e.Type, e.Message = "Timeout", fmt.Sprintf("the code was stopped at its time limit of %v: "+
			"look for a loop that never ends, or do less in one run", limit)
	case engines.ProcessLimit:
		e.Type, e.Message = "ProcessLimit", fmt.Sprintf("the code was stopped for having more than its limit of %d processes: "+
			"use fewer workers, or threads", r.bounds.Processes)
	case engines.OutOfMemory:
		limit := r.bounds.Memory
		if r.plan.engine == EngineWasm {
			limit = min(limit, r.offer.MaxMemory)
		}
		e.Type, e.Message = "MemoryError", fmt.Sprintf("the code needed more than its memory limit of %s: "+
			"work on the data a piece at a time, or keep less of it", settings.Size(limit))
	case engines.Failed:
	default:
		return nil
	}
	return e
}

func (r *run) value(o engines.Outcome) *Value {
	if o.Value == nil {
		return nil
	}
	v := &Value{Text: r.data(o.Value.Text, slices.Contains(o.Truncated, "value") && int64(len(o.Value.Text))+4 > r.bounds.Value)}
	// Where a secret was a number, or spanned values, what is left is no longer JSON.
	if form := r.data(string(o.Value.JSON), false); form != "" && (form == string(o.Value.JSON) || json.Valid([]byte(form))) {
		v.JSON = json.RawMessage(form)
	}
	return v
}

// data sanitizes the user's own text. If it was cut, it may end in part of a
// secret, which the writer holds back until it is closed.
func (s *Sandbox) data(text string, cut bool) string {
	var clean strings.Builder
	w := s.sanitizer.Output(&clean)
	_, _ = io.WriteString(w, text) // a Builder never fails
	if !cut {
		_ = w.Close()
	}
	return clean.String()
}

func (s *Sandbox) diagnostic(text string, cut bool) string {
	return s.sanitizer.Text(s.data(text, cut))
}

// sanitized returns an error of the host that is as fit to show as a result is.
func (s *Sandbox) sanitized(err error) error {
	if err == nil {
		return nil
	} else if text := s.sanitizer.Text(err.Error()); text != err.Error() {
		return &sanitizedError{text, err}
	}
	return err
}

type sanitizedError struct {
	text  string
	cause error
}

func (e *sanitizedError) Error() string { return e.text }
func (e *sanitizedError) Unwrap() error { return e.cause }
