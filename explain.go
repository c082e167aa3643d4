package mayfly

import (
	"context"
	"slices"
)

// An Explanation is what [Sandbox.Run] would do with a request.
type Explanation struct {
	// Verdict is "allowed", or else the status with which a run would end before the
	// code started: "denied", "unavailable", or "failed" for a syntax error.
	Verdict string   `json:"verdict"`
	Engine  string   `json:"engine"`
	Route   Route    `json:"route"`
	Imports []string `json:"imports"`
	Error   *Error   `json:"error,omitempty"`
}

// VerdictAllowed is the [Explanation.Verdict] of code that would run.
const VerdictAllowed = "allowed"

// Explain screens and routes the code, and runs none of it. Its errors are Run's.
func (s *Sandbox) Explain(ctx context.Context, request Request) (*Explanation, error) {
	request.Stream = nil
	r, err := s.admit(ctx, request, true)
	if err != nil {
		return nil, s.sanitized(err)
	}
	defer r.release()
	outcome, err := r.startInWasm(ctx)
	if err != nil {
		return nil, s.sanitized(err)
	}
	result := r.result(ctx, outcome)
	e := &Explanation{Verdict: VerdictAllowed, Engine: result.Engine, Route: result.Route, Imports: []string{}, Error: result.Error}
	if e.Error != nil {
		e.Verdict = string(result.Status)
	}
	for _, use := range r.plan.facts.Imports {
		e.Imports = append(e.Imports, s.sanitizer.Text(use.Name))
	}
	slices.Sort(e.Imports)
	return e, nil
}
